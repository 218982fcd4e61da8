"""Experts played from a label file, which gives up a label only when it is asked for."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from contests.offline.files import gold_in
from contests.statistics.qualifying import Label
from reviews.labels import LabelFile, reasons_in
from reviews.labels.words import HEADING
from rubrics.schema import Rubric


class FileExperts:
    """With `infer`, nobody wrote the rubric, so the labels asked for say what is critical."""

    def __init__(self, file: LabelFile, rubric: Rubric, *, infer: bool, one_class: bool) -> None:
        self.episodes = list(file.rows)
        self.said: dict[int, Label] = {}
        self.classes: tuple[str, ...] = ()
        self._file, self._rubric, self._infer, self._one_class = file, rubric, infer, one_class
        # For each different thing that experts have said, the episodes that they said it of.
        self._alike: dict[Hashable, list[int]] = {}

    def ask(self, episodes: Sequence[int]) -> None:
        known = len(self._alike)
        for episode in episodes:
            alike = self._alike.setdefault(self._wording(episode), [])
            alike.append(episode)
            if len(self._alike) == known:
                self.said[episode] = self.said[alike[0]]
        if len(self._alike) > known:
            self._interpret()

    def _wording(self, episode: int) -> Hashable:
        return frozenset(
            (
                row["rater"],
                row[HEADING],
                row["verdict"].lower(),
                row["severity"].lower(),
                *reasons_in(row),
            )
            for row in self._file.rows[self.episodes[episode]]
        )

    def _interpret(self) -> None:
        """Work out every label's classes again, since a new Reject can make a reason critical."""
        examples = {self.episodes[alike[0]]: alike for alike in self._alike.values()}
        asked = replace(self._file, rows={name: self._file.rows[name] for name in examples})
        gold, self.classes = gold_in(
            asked, self._rubric, infer=self._infer, one_class=self._one_class
        )
        for name, alike in examples.items():
            self.said |= dict.fromkeys(alike, Label(gold[name].verdict, gold[name].classes))
