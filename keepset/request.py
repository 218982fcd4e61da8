"""What `keepset run` was asked to do, read and checked before anything is stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from checks.batch import frozen_reference
from episodes import formats
from episodes.formats import roles
from evaluators import builtin
from evaluators.builtin.base import Evaluator
from inputs.errors import BadInput
from keepset.home import home
from reviews.labels import LabelFile
from rubrics import files
from rubrics.schema import Rubric

NAME_LIMIT = 100


@dataclass(frozen=True)
class Request:
    path: Path
    project: str | None
    episodes: Sequence[formats.Episode]
    rubric: Rubric | None
    task: str | None
    labels: LabelFile | None
    evaluators: Sequence[Evaluator]
    chose_evaluators: bool
    seed: int | None

    @classmethod
    def read(
        cls,
        path: Path,
        *,
        rubric: str | None = None,
        task: str | None = None,
        gold: Path | None = None,
        evaluators: Sequence[str] = (),
        project: str | None = None,
        seed: int | None = None,
        no_round: bool = False,
    ) -> "Request":
        if project is not None and not 0 < len(project.strip()) <= NAME_LIMIT:
            raise BadInput(f"A project's name has 1 to {NAME_LIMIT} characters.")
        if task is not None and not task.strip():
            raise BadInput("--task needs a sentence that says what the robot should do.")
        if no_round and evaluators:
            raise BadInput("With --no-round, no --evaluator can qualify. Leave one of them out.")
        written = files.load(rubric) if rubric else None
        chosen = [builtin.load(name) for name in evaluators]
        episodes = formats.open_dataset(path, unpack_into=home() / "archives").episodes
        labels = LabelFile.read(gold, episodes) if gold else None
        if labels:
            episodes = [
                episode.model_copy(update={"group": labels.group_of(episode.name) or episode.group})
                for episode in episodes
            ]
        return cls(
            path=path.resolve(),
            project=project and project.strip(),
            episodes=episodes,
            rubric=written,
            task=task and task.strip(),
            labels=labels,
            evaluators=[] if no_round else chosen or list(builtin.NAMED.values()),
            chose_evaluators=bool(chosen),
            seed=seed,
        )

    def episodes_under(self, rubric: Rubric) -> list[formats.Episode]:
        return roles.override(self.episodes, rubric.checks.streams)

    def rubric_given(self, in_use: Rubric | None, inferred: bool) -> tuple[Rubric, bool]:
        """The rubric to judge by, given the one in use, and whether nobody wrote it."""
        rubric = self.rubric or in_use or files.load("default")
        inferred = inferred and self.rubric is None
        frozen_reference(rubric.checks)
        self.episodes_under(rubric)
        if self.task:
            rubric = rubric.model_copy(update={"task": self.task})
        if self.labels:
            rubric = self.labels.infer_rubric(rubric) if inferred else rubric
            self.labels.answers(rubric)
        for evaluator in self.evaluators:
            if objections := evaluator.objections(rubric):
                raise BadInput(f"The evaluator {evaluator.name}: {objections[0]}")
        return rubric, inferred
