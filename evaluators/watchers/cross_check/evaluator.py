import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, Self

from pydantic import Field, model_validator

from evaluators.annotations import KeyEvent
from evaluators.builtin.base import CannotFit, Case, Opinion, TrainingData, Weights
from evaluators.calls.model import Model
from evaluators.calls.questions import Planned, Question, Said
from evaluators.evidence.pictures import Detail
from evaluators.vision.evaluator import LocalVision
from evaluators.watchers import preparing
from evaluators.watchers.cross_check.counting import Count, carries, tally
from evaluators.watchers.cross_check.findings import (
    MOST_OBJECTS,
    Answers,
    Finding,
    Objects,
    Sighting,
    is_disputed,
    over_stretches,
    weigh,
)
from evaluators.watchers.cross_check.points import Extra, Point, from_file, from_rubric
from evaluators.watchers.cross_check.reference import Reference
from evaluators.watchers.cross_check.verdict import conclude
from evaluators.watchers.preparing import CloseWatcher, measured_events, within
from inputs.documents import FieldError
from inputs.errors import suggestion
from rubrics.schema import Rubric

# So many answers fit in a model's default `max_tokens`.
POINTS_PER_CALL = 16
# Of each time that was named, the arbiter sees these frames, and is told of grasps this near.
AROUND_S, NEAR_S = (-0.5, 0, 0.5), 5


@dataclass(frozen=True)
class Questionnaire:
    """One call's worth of questions, which each of the pair gets alike."""

    points: Sequence[Point]
    question: Question[Answers]
    # The second opinion, held back until a model has answered; or nothing.
    afterwards: Said

    def first(self, seat: int) -> Question[Answers]:
        step = f"{self.question.step}/model/{seat}"
        return replace(self.question, step=step, decides=not self.afterwards)

    def second(self, seat: int, answers: Answers) -> Question[Answers]:
        again = self.first(seat).followed_by(answers, "second_opinion", *self.afterwards)
        return replace(again, decides=True)


class CrossCheck(CloseWatcher):
    VERSION = 1
    PROMPTS = (
        *preparing.PROMPTS,
        "objects.md",
        "example.md",
        "cross_check.md",
        "point.md",
        "sighting.md",
        "second_opinion.md",
        "arbiter.md",
    )

    kind: Literal["cross-check"] = "cross-check"
    pair: tuple[Model, Model]
    arbiter: Model
    questions: tuple[Extra, ...] = Field((), max_length=100)
    reference: str | None = Field(None, min_length=1, description="The name of one good episode.")
    count: Count | None = None
    second_opinion: LocalVision | None = None
    goal_reason: str | None = Field(None, description="By default task_not_completed, if listed.")
    object_reason: str | None = Field(None, description="By default wrong_instruction, if listed.")

    @model_validator(mode="after")
    def _count_has_a_number(self) -> Self:
        if self.count and not (self.count.expected or self.reference):
            raise FieldError("give `expected`, or a `reference` episode to count in.", "count")
        return self

    @classmethod
    def behaviour(cls) -> dict[str, object]:
        return LocalVision.behaviour() | super().behaviour()

    def objections(self, rubric: Rubric) -> list[str]:
        named = [self.goal_reason, self.object_reason, self.count.reason if self.count else None]
        known = [reason.id for reason in rubric.reasons]
        own = [
            f"The rubric has no reason {name!r}.{suggestion(name, known)}"
            for name in dict.fromkeys([*named, *(extra.reason for extra in self.questions)])
            if name is not None and name not in known
        ]
        return own + (self.second_opinion.objections(rubric) if self.second_opinion else [])

    def learn(self, data: TrainingData) -> Weights:
        weights: Weights = {}
        if self.reference:
            reference = Reference.of(data.reference(self.reference))
            if self.count and not (self.count.expected or reference.carries):
                raise CannotFit(
                    "No grasp and release was measured in the reference. Give count.expected."
                )
            weights["reference"] = reference.model_dump(mode="json")
        if self.second_opinion:
            with suppress(CannotFit):
                weights["second_opinion"] = self.second_opinion.learn(data)
        return weights

    def look(self, case: Case) -> Opinion:
        detail, events = self.choose_detail(case), self.find_events(case, self.pair[0])
        objects = case.caller.ask(self.pair[0], self._naming(case)).objects
        by_point: defaultdict[Point, list[Finding]] = defaultdict(list)
        for form in self._questionnaires(case, detail, events, objects):
            replies = [self._ask_seat(case, form, seat) for seat in range(len(self.pair))]
            for number, point in enumerate(form.points, start=1):
                said = [sighting for reply in replies if (sighting := reply.to(number))]
                if is_disputed(said):
                    close_look = self._close_look(case, form, number, said)
                    said.insert(0, case.caller.ask(self.arbiter, close_look))
                by_point[point].append(weigh(point, said))

        findings, carried = [], []
        for point, each in by_point.items():
            if point.kind == "carry":
                carried += each
            else:
                findings += over_stretches(each)
        if self.count:
            expected, end_s = self._expected(case, self.count), case.view.duration_s or 0
            measured = bool(case.view.events)
            findings.append(tally(self.count, expected, carried, end_s, measured=measured))
        task_reasons = set(self._task_reasons(case.rubric))
        return Opinion(conclude(findings, case.rubric, case.view, task_reasons))

    def plan_look(self, case: Case) -> Iterator[Planned]:
        """What models would name is not yet known, so stand-ins of a like size take its place."""
        yield from self.plan_preparation(case, self.pair[0])
        yield Planned(self.pair[0], self._naming(case))
        objects = ["the object", "its target"]
        for form in self._questionnaires(case, self.detail, measured_events(case), objects):
            for seat, model in enumerate(self.pair):
                yield Planned(model, form.first(seat))
                if form.afterwards:
                    yield Planned(model, form.second(seat, Answers(answers=[])))
            named = [_stand_in(case, share) for share in (1 / 3, 2 / 3)]
            for number in range(1, len(form.points) + 1):
                close_look = self._close_look(case, form, number, named)
                yield Planned(self.arbiter, close_look, always=False)

    def _task_reasons(self, rubric: Rubric) -> tuple[str | None, str | None]:
        goal, absent = (
            name if rubric.reason(name) else None
            for name in (
                self.goal_reason or "task_not_completed",
                self.object_reason or "wrong_instruction",
            )
        )
        return goal, absent

    def _expected(self, case: Case, count: Count) -> int:
        return count.expected or int(case.weights["reference"]["carries"])

    def _naming(self, case: Case) -> Question[Objects]:
        return self.question("objects.md", Objects, case, (), most=MOST_OBJECTS)

    def _points(self, case: Case, events: list[KeyEvent], objects: list[str]) -> list[Point]:
        goal, absent = self._task_reasons(case.rubric)
        points = [*from_rubric(case.rubric, goal), *from_file(self.questions)]
        points += [Point("object", name, absent) for name in objects if name.strip()]
        points = list(dict.fromkeys(points))
        if self.count:
            points += [Point("carry", self.count.of, during=one) for one in carries(events)]
        return points

    def _questionnaires(
        self, case: Case, detail: Detail, events: list[KeyEvent], objects: list[str]
    ) -> Iterator[Questionnaire]:
        points, stretches = self._points(case, events, objects), self.stretches(case)
        example = self._example(case)
        for part, stretch in enumerate(stretches, start=1):
            last = part == len(stretches)
            due = [point for point in points if point.belongs_in(stretch, last=last)]
            pictures = [*example, *self.timeline(case, stretch, detail, events)]
            afterwards = self._second_opinion(case) if last else ()
            for start in range(0, len(due), POINTS_PER_CALL):
                asked = due[start : start + POINTS_PER_CALL]
                question = self.question(
                    "cross_check.md",
                    Answers,
                    case,
                    pictures,
                    step=f"cross_check/{part}/{start}",
                    points=asked,
                    events=within(stretch, events),
                    stretch=stretch,
                    part=part,
                    parts=len(stretches),
                )
                yield Questionnaire(asked, question, afterwards)

    def _ask_seat(self, case: Case, form: Questionnaire, seat: int) -> Answers:
        answers = case.caller.ask(self.pair[seat], form.first(seat))
        if not form.afterwards:
            return answers
        return case.caller.ask(self.pair[seat], form.second(seat, answers))

    def _example(self, case: Case) -> Said:
        if "reference" not in case.weights:
            return ()
        reference = Reference.model_validate_json(json.dumps(case.weights["reference"]))
        before, after = (
            self.say("example.md", case, instruction=reference.instruction, shown=shown)
            for shown in (False, True)
        )
        return before, *reference.pictures(), after

    def _second_opinion(self, case: Case) -> Said:
        if not self.second_opinion or "second_opinion" not in case.weights:
            return ()
        opinion = self.second_opinion.second_opinion(case, case.weights["second_opinion"])
        if not opinion.neighbours:
            return ()
        pictures = (
            replace(neighbour.picture, times_s=(), label=f"Labelled episode {number}")
            for number, neighbour in enumerate(opinion.neighbours, start=1)
        )
        return *pictures, self.say("second_opinion.md", case, opinion=opinion)

    def _close_look(
        self, case: Case, form: Questionnaire, number: int, said: Sequence[Sighting]
    ) -> Question[Sighting]:
        """Leads come in order of time and without their answers, so none betrays its author."""
        point, end_s = form.points[number - 1], case.view.duration_s or 0
        leads = sorted({(one.time_s, one.place) for one in said})
        times = {min(max(time_s + gap, 0), end_s) for time_s, _ in leads for gap in AROUND_S}
        times |= {one.until_s for one in said if one.until_s is not None}
        if point.at_end:
            times |= {0, end_s}
        if point.during:
            times |= {point.during.start_s, point.during.end_s}
        pictures = [
            *self._example(case),
            case.footage.sheet(),
            *case.footage.moments(sorted(times)),
        ]
        cameras = {camera.name for camera in case.view.cameras}
        for time_s, camera in sorted({(one.time_s, one.camera) for one in said}):
            if camera in cameras and len(cameras) > 1:
                pictures += case.footage.moments([time_s], camera=camera)
        return self.question(
            "arbiter.md",
            Sighting,
            case,
            pictures,
            step=f"{form.question.step}/arbiter/{number}",
            decides=True,
            point=point,
            leads=leads,
            events=[e for e in measured_events(case) if _is_near(e.time_s, leads)],
        )


def _is_near(time_s: float, leads: Sequence[tuple[float, str]]) -> bool:
    return any(abs(time_s - lead_s) <= NEAR_S for lead_s, _ in leads)


def _stand_in(case: Case, share: float) -> Sighting:
    time_s = share * (case.view.duration_s or 0)
    camera = next((camera.name for camera in case.view.cameras), "")
    return Sighting(seen="", time_s=time_s, until_s=None, place="", camera=camera, answer="yes")
