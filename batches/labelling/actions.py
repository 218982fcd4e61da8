"""Taking a label file as answers to a project's queue.

Each label has an assignment, which names its importer, and the review that it answers if one waits.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from django.db import transaction

from accounts.models import Project, User
from batches.facts import ADVANCE
from batches.labelling.placing import place
from batches.models import Intake
from batches.panels.rounds import CONSIDER
from batches.rubric_changes import put_in_use
from batches.states import CURRENT
from jobs.actions import enqueue
from judgments.models import Assignment, Judgment, Source
from judgments.queries import peoples_answers, said_under
from records.chunking import chunks
from reviews.actions import ask_nobody_else
from reviews.adjudication import adjudicate
from reviews.exposure import advised
from reviews.gold import freeze
from reviews.labels import OUTCOME_FLAGS, LabelFile, about_others
from reviews.models import Agreement, Review
from reviews.queries import SETTLE, current_gold, final_word, judgments_of, open_reviews
from rubrics.answers import Answer
from rubrics.models import RubricVersion
from rubrics.queries import rubric_in_use


class Effect(Enum):
    ANSWERED = auto()
    # An expert has the episode on their screen, and their answer will count too.
    SHARED = auto()
    # Nobody had asked for it, or not any more.
    UNASKED = auto()
    CORRECTED = auto()
    REPEATED = auto()
    GONE = auto()


@dataclass(frozen=True)
class Taken:
    effects: Counter[Effect]
    # The answers that cannot be held-back gold, since someone behind them had seen advice.
    advised: int
    # The version that the file's reasons gave rise to.
    reshaped: RubricVersion | None
    # How the file was read, in sentences.
    remarks: Sequence[str] = ()
    # The names that no episode of the project has.
    others: Collection[str] = ()


@transaction.atomic
def take_labels(
    labels: LabelFile,
    *,
    project: Project,
    actor: User,
    blind: bool = False,
    current_names: bool = False,
) -> Taken:
    """Store all of a file, or none. `blind` vouches that its authors had seen no advice."""
    project.lock()
    placed, others = place(labels, project, current_names=current_names)
    taken = take_placed(placed, project=project, actor=actor, blind=blind)
    in_use = rubric_in_use(project)
    remarks = [*(placed.how_read(in_use.definition) if in_use else ()), *about_others(others)]
    return replace(taken, remarks=remarks, others=others)


@transaction.atomic
def take_placed(labels: LabelFile, *, project: Project, actor: User, blind: bool = False) -> Taken:
    """As `take_labels`, for a file whose rows are under their episodes' digests."""
    project.lock()
    reshaped = _reshape_rubric(labels, project, actor)
    intakes = list(_intakes_of(labels, project))
    episodes = (intake.episode for intake in intakes)
    labels = labels.timed({e.digest: e.source for e in episodes if labels.has_times(e.digest)})
    importer = _Importer(labels, actor, blind=blind)
    effects = Counter(map(importer.take, intakes))
    effects[Effect.GONE] = len(labels.rows) - len(intakes)
    importer.freeze_corrections()

    answers = Judgment.objects.filter(
        rubric__project=project, judge=labels.sha256, assignment__then=SETTLE, gold=None
    )
    vouched = Assignment.objects.filter(pk__in=answers.values("assignment")).exclude(judge="")
    if blind and vouched.update(judge=""):
        enqueue(CONSIDER, [project.pk], project=project.pk)
    said = list(answers.select_related("episode", "assignment"))
    return Taken(+effects, len(advised(said, importer=None)) if said else 0, reshaped)


def _reshape_rubric(labels: LabelFile, project: Project, actor: User) -> RubricVersion | None:
    """Let a new file's reasons shape a rubric that nobody wrote.

    A reason stops being critical once its last Reject is corrected, so a misspelling can be mended.
    """
    in_use = rubric_in_use(project)
    if not (in_use and in_use.inferred) or said_under(in_use).filter(judge=labels.sha256).exists():
        return None
    shaped = labels.infer_rubric(in_use.definition, peoples_answers(in_use, relabelled=labels.rows))
    if shaped.digest == in_use.digest:
        return None
    return put_in_use(shaped, project=project, actor=actor, inferred=True, replaces=in_use)


def _intakes_of(labels: LabelFile, project: Project) -> Iterator[Intake]:
    current = Intake.objects.filter(CURRENT, episode__project=project, episode__replaced=False)
    for some in chunks(labels.rows):
        found = current.filter(episode__digest__in=some).select_related("episode", "rubric")
        yield from found.order_by("pk")


class _Importer:
    def __init__(self, labels: LabelFile, actor: User, *, blind: bool) -> None:
        self.labels, self.actor, self.blind = labels, actor, blind
        # By rubric version, and by whether the gold that they correct was a random draw.
        self._corrections: dict[tuple[RubricVersion, bool], list[Judgment]] = {}
        self._agreed: dict[int, Agreement] = {}

    def take(self, intake: Intake) -> Effect:
        episode, rubric = intake.episode, intake.rubric
        answers = self.labels.judgments(episode.digest, rubric.definition)
        if (group := self.labels.group_of(episode.digest)) not in ("", episode.group):
            episode.group = group
            episode.save(update_fields=["group"])
        if reviews := list(open_reviews(episode, rubric).select_for_update(of=["self"])):
            for review in reviews:
                self._answer(review, intake, answers)
            return Effect.SHARED if open_reviews(episode, rubric).exists() else Effect.ANSWERED
        word = final_word(episode, rubric)
        if word and self._is_repeat(intake, answers[-1], word):
            return Effect.REPEATED
        *_, judgment = [self._store(intake, one, then="", subject=intake.pk) for one in answers]
        self._agreed[episode.pk] = adjudicate(answers, rubric.definition)[1]
        enqueue(ADVANCE, [intake.pk], project=rubric.project_id)
        if word is None:
            return Effect.UNASKED
        self._correct(word, judgment, intake)
        return Effect.CORRECTED

    def freeze_corrections(self) -> None:
        source = f"a correction in the label file {self.labels.name}"
        for (rubric, random), judgments in self._corrections.items():
            freeze(
                judgments,
                rubric=rubric,
                source=source,
                actor=self.actor,
                random=random,
                agreed=self._agreed,
            )

    def _answer(self, review: Review, intake: Intake, answers: list[Answer]) -> None:
        given = [one.answer for one in judgments_of(review).filter(source=Source.IMPORT)]
        # The review prefers the first among equals, so the answer that stands goes first.
        for answer in [answers[-1], *answers[:-1]]:
            if answer in given:
                given.remove(answer)
            else:
                self._store(intake, answer, then=SETTLE, subject=review.pk)
        ask_nobody_else(review)

    def _is_repeat(self, intake: Intake, answer: Answer, word: Judgment) -> bool:
        """Whether this file has had its say, or the row adds nothing to what people have said."""
        if word.source == Source.EXPERT and _gist(word.answer) == _gist(answer):
            return True
        alike = intake.episode.judgments.filter(rubric__standard=intake.rubric.standard)
        by_people = alike.filter(source=Source.IMPORT).exclude(judge=OUTCOME_FLAGS)
        imported = list(by_people.order_by("pk"))
        if word in imported and word.judge == imported[-1].judge:
            # Of one file's raters, the last to be stored need not be the one that stands.
            imported.append(word)
        return any(one.judge == self.labels.sha256 for one in imported) or any(
            self.labels.repeats(intake.episode.digest, last.answer, last.rubric.definition)
            for last in imported[-1:]
        )

    def _correct(self, word: Judgment, judgment: Judgment, intake: Intake) -> None:
        """Put a label in the place of an earlier word, as gold or as gold to come."""
        if asked := word.settles.first():
            intake.episode.reviews.create(
                rubric=intake.rubric,
                purpose=Review.Purpose.CORRECTION,
                outcome=judgment,
                agreement=self._agreed[intake.episode_id],
                random=asked.random,
                then=ADVANCE,
                subject=intake.pk,
            )
        if gold := current_gold(intake.rubric).filter(episode=intake.episode).first():
            self._corrections.setdefault((intake.rubric, gold.random), []).append(judgment)

    def _store(self, intake: Intake, answer: Answer, *, then: str, subject: int) -> Judgment:
        about = {"episode": intake.episode, "rubric": intake.rubric, "source": Source.IMPORT}
        assignment = Assignment.objects.create(
            **about,
            judge="" if self.blind else str(self.actor.public_id),
            state=Assignment.State.ANSWERED,
            position=intake.position,
            then=then,
            subject=subject,
        )
        return Judgment.objects.create(
            **about,
            assignment=assignment,
            judge=self.labels.sha256,
            verdict=answer.verdict,
            content=answer.model_dump(mode="json"),
        )


def _gist(answer: Answer) -> tuple[str, set[str]]:
    return answer.verdict, set(answer.reasons)
