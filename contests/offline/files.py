"""A label file and a verdict file, joined by episode."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from math import inf
from pathlib import Path

from contests.statistics.consensus import ABSTAIN, ERROR, REJECT, VERDICTS
from contests.statistics.pools import Answer, Example, Span
from inputs.errors import BadInput
from inputs.tables import Row, read_table
from inputs.text import name_key
from reviews.labels import SYNONYMS, LabelFile, loosely, reasons_in
from rubrics.schema import UNEXPLAINED, Rubric

ANSWERS = (*VERDICTS, ABSTAIN, ERROR)
POOLED = "any_critical"


@dataclass(frozen=True)
class Evidence:
    gold: dict[str, Example]
    classes: tuple[str, ...]
    verdicts: dict[str, dict[str, Answer]]
    notes: list[str]
    # The first row of each label that names no group.
    ungrouped: list[Row]

    def ensure_sessions(self) -> None:
        """Refuse gold that cannot speak for later sessions."""
        if self.ungrouped:
            row = self.ungrouped[0]
            raise row.error(
                f"{row['episode']!r} has no group. Groups scope needs the recording session of "
                "every label in a `group` column. Use --scope pool to certify this batch alone."
            )


@dataclass(frozen=True)
class Verdicts:
    """A verdict file. Of the label file, only the episodes' names bear on it."""

    # By evaluator, and then by labelled episode.
    answers: dict[str, dict[str, Answer]]
    repeats: int
    # By evaluator, the episodes whose row is missing or has no verdict.
    absent: dict[str, set[str]]
    notes: list[str]

    def about_absent(self, counted_as: str) -> list[str]:
        if not (count := sum(map(len, self.absent.values()))):
            return []
        evaluator = max(sorted(self.absent), key=lambda name: len(self.absent[name]))
        return [
            f"Absent verdicts, each counted as {counted_as}: {count:,}, "
            f"such as that of {evaluator!r} on {min(self.absent[evaluator])!r}."
        ]


def read(
    gold_path: Path, verdicts_path: Path, rubric: Rubric, *, infer: bool, one_class: bool = False
) -> Evidence:
    """With `infer`, nobody wrote the rubric, so the labels say which reasons are critical."""
    labels = LabelFile.read(gold_path, None)
    verdicts = read_verdicts(verdicts_path, labels)
    gold, classes = gold_in(labels, rubric, infer=infer, one_class=one_class)
    repeats = _repeats(labels.rows) + verdicts.repeats
    notes = [
        *verdicts.about_absent("the worst answer"),
        *verdicts.notes,
        *labels.how_read(labels.infer_rubric(rubric) if infer else rubric),
        *([f"Repeated rows, counted once: {repeats:,}."] if repeats else []),
        *_listed(
            "Labels whose name is like another's, so that only one of them is tested",
            [name for name, example in gold.items() if example.lineage != name],
        ),
    ]
    ungrouped = [same[0] for same in labels.rows.values() if not any(row["group"] for row in same)]
    return Evidence(gold, classes, verdicts.answers, notes, ungrouped)


def read_verdicts(path: Path, labels: LabelFile) -> Verdicts:
    rows = read_table(path, required=["episode", "evaluator", "verdict"], synonyms=SYNONYMS)
    if not rows:
        raise BadInput(f"{path} holds no verdicts.")
    evaluators = _one_spelling((row["evaluator"] for row in rows), name_key)
    matched, unlabelled = _match(rows, labels.rows, evaluators)
    if not any(matched.values()):
        raise BadInput(
            f"No episode is in both files: {labels.name} has names like {min(labels.rows)!r}, "
            f"and {path} like {min(unlabelled)!r}."
        )
    notes = [
        *_listed("Episodes with verdicts but no label, left out", unlabelled),
        *_listed("Columns of the label file that were ignored", labels.ignored),
        *_listed(
            "Labels whose ranges are in frames, which only a dataset can turn into times",
            list(filter(labels.has_frames, labels.rows)),
        ),
        *(
            f"{written!r} and {name!r} are taken for one evaluator."
            for written, name in sorted(evaluators.items())
            if written != name
        ),
    ]
    return Verdicts(
        answers={
            evaluator: {episode: _answer(same) for episode, same in given.items()}
            for evaluator, given in matched.items()
        },
        repeats=sum(map(_repeats, matched.values())),
        absent={
            evaluator: labels.rows.keys() - {e for e, same in given.items() if same[0]["verdict"]}
            for evaluator, given in matched.items()
        },
        notes=notes,
    )


def _repeats(by_episode: Mapping[str, list[Row]]) -> int:
    return sum(
        len(same) - len({tuple(row.cells.values()) for row in same})
        for same in by_episode.values()
        if len(same) > 1
    )


def _one_spelling(names: Iterable[str], key: Callable[[str], str]) -> dict[str, str]:
    """For each name, the first in sorted order of those that have its key."""
    first: dict[str, str] = {}
    return {name: first.setdefault(key(name), name) for name in sorted(set(names))}


def gold_in(
    labels: LabelFile, rubric: Rubric, *, infer: bool, one_class: bool
) -> tuple[dict[str, Example], tuple[str, ...]]:
    """Each labelled episode as an example, and the critical classes."""
    if infer:
        rubric = labels.infer_rubric(rubric)
    answers = labels.answers(rubric)
    written = (row["group"] for same in labels.rows.values() for row in same)
    groups = _one_spelling(written, name_key)
    lineages = _one_spelling(answers, lambda name: name_key(_bare(name)))
    gold = {}
    for name, answer in answers.items():
        found = answer.classes(rubric)
        gold[name] = Example(
            verdict=answer.verdict,
            classes=frozenset({POOLED}) if one_class and found else found,
            group=_group(name, labels.rows[name], groups),
            order=name,
            lineage=lineages[name],
            failures=tuple(Span(f.reason.lower(), f.start_s, f.end_s) for f in answer.failures),
        )
    if one_class:
        return gold, (POOLED,)
    seen = {name for example in gold.values() for name in example.classes}
    explained = any(answer.verdict == REJECT and answer.failures for answer in answers.values())
    if not explained and (infer or seen == {UNEXPLAINED}):
        return gold, tuple(sorted(seen | {UNEXPLAINED}))
    # A critical class with no example must still be tested, and so keep the Keep side off.
    return gold, tuple(sorted(seen | rubric.classes)) or (UNEXPLAINED,)


def _group(episode: str, rows: Iterable[Row], groups: Mapping[str, str]) -> str:
    grouped = [row for row in rows if row["group"]]
    for row in grouped:
        if groups[row["group"]] != groups[grouped[0]["group"]]:
            raise row.error(
                f"{episode!r} is in group {row['group']!r} here, "
                f"but in {grouped[0]['group']!r} on {grouped[0].place}."
            )
    return f"group {groups[grouped[0]['group']]}" if grouped else f"episode {episode}"


def _match(
    rows: list[Row], gold: Collection[str], evaluators: Mapping[str, str]
) -> tuple[dict[str, dict[str, list[Row]]], set[str]]:
    """Each evaluator's rows by labelled episode, and the names that match no label."""
    alike = defaultdict(list)
    for name in sorted(gold):
        alike[_bare(name)].append(name)
    written = {(evaluators[row["evaluator"]], row["episode"]) for row in rows}
    matched: dict[str, dict[str, list[Row]]] = {}
    unlabelled = set()
    for row in rows:
        evaluator, episode = evaluators[row["evaluator"]], row["episode"]
        if not (evaluator and episode):
            raise row.error(f"the {'episode' if evaluator else 'evaluator'} has no name.")
        _verdict(row)
        given = matched.setdefault(evaluator, {})
        names = [episode]
        if episode not in gold:
            # An evaluator that judged both `a` and `A` shows that they are two episodes.
            names = [n for n in alike.get(_bare(episode), []) if (evaluator, n) not in written]
        match names:
            case []:
                unlabelled.add(episode)
            case [name]:
                given.setdefault(name, []).append(row)
            case _:
                raise row.error(f"{episode!r} could be {names[0]!r} or {names[1]!r}. Say which.")
    return matched, unlabelled


def _bare(name: str) -> str:
    """What an episode's name, file name and index have in common."""
    stem = re.sub(r"(?i)\.(mp4|mov|mkv|avi|webm|mcap|bag|db3|h5|hdf5|parquet)$", "", name)
    return loosely(re.sub(r"(?i)^episode_(?=\d+$)", "", stem))


def _verdict(row: Row) -> str:
    if (verdict := row["verdict"].lower() or ERROR) not in ANSWERS:
        raise row.error(
            f"the verdict is {row['verdict']!r}; "
            "it should be keep, rework, reject, abstain or error."
        )
    return verdict


def _answer(rows: list[Row]) -> Answer:
    first = rows[0]
    for row in rows[1:]:
        if _verdict(row) != _verdict(first):
            raise row.error(
                f"{row['evaluator']!r} says {_verdict(row)} of {row['episode']!r} here, "
                f"but {_verdict(first)} on {first.place}. Keep one of the two rows."
            )
    spans = (Span(reason, *_interval(row)) for row in rows for reason in reasons_in(row))
    return Answer(_verdict(first), tuple(dict.fromkeys(spans)))


def _interval(row: Row) -> tuple[float | None, float | None]:
    start, end = row.seconds("start_s"), row.seconds("end_s")
    times = [time for time in (start, end) if time is not None]
    if not all(0 <= time < inf for time in times) or times != sorted(times):
        raise row.error("start_s and end_s are seconds from 0, and the start comes first.")
    return start, end


def _listed(what: str, names: Collection[str]) -> list[str]:
    return [f"{what}: {len(names):,}, such as {min(names)!r}."] if names else []
