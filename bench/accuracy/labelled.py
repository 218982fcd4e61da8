"""A dataset and its label file, measured and shown as a round would show them. No database."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from checks.batch import by_itself
from checks.workers import examine_all
from contests.statistics.pools import Example, Span
from episodes.formats import Episode, open_dataset, roles
from evaluators.builtin.base import CannotFit, Shown
from evaluators.evidence.footage import Footage
from judgments.seeing import view_from
from reviews.labels import LabelFile
from rubrics import files
from rubrics.answers import Answer


@dataclass(frozen=True)
class Labelled:
    name: str
    group: str
    shown: Shown
    gold: Answer

    @property
    def example(self) -> Example:
        return Example(self.gold.verdict, frozenset(), self.group, self.name, spans(self.gold))


def spans(answer: Answer) -> tuple[Span, ...]:
    return tuple(Span(one.reason, one.start_s, one.end_s) for one in answer.failures)


class LabelledSet:
    def __init__(
        self, path: Path, labels: Path, rubric: str | None, scratch: Path, *, by_task: bool = False
    ) -> None:
        """With no rubric, the labels imply one."""
        self.scratch = scratch
        found = open_dataset(path, unpack_into=scratch / "unpacked").episodes
        read = LabelFile.read(labels, found)
        self.rubric = files.load(rubric) if rubric else read.infer_rubric(files.load("default"))
        self.sources = {one.name: one for one in roles.override(found, self.rubric.checks.streams)}
        gold = read.answers(self.rubric)
        sources = [source for name, source in self.sources.items() if name in gold]
        self.episodes = []
        for source, shown in zip(sources, self._show(sources), strict=True):
            group = source.instruction if by_task else read.group_of(source.name) or source.group
            group = f"group {group}" if group else f"episode {source.name}"
            self.episodes.append(Labelled(source.name, group, shown, gold[source.name]))

    def reference(self, name: str) -> Shown:
        if name not in self.sources:
            raise CannotFit(f"there is no episode named {name!r}")
        return self._show([self.sources[name]])[0]

    def _show(self, sources: list[Episode]) -> list[Shown]:
        shown = []
        for source, alone in zip(sources, examine_all(sources, self.rubric.checks), strict=True):
            assessment = by_itself(alone, self.rubric.checks, self.rubric.gated)
            view = view_from(source, assessment, self.rubric)
            folder = hashlib.sha256(source.model_dump_json().encode()).hexdigest()
            shown.append(Shown(view, Footage(source, view, self.scratch / folder)))
        return shown
