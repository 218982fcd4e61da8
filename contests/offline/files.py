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


def read(
    gold_path: Path, verdicts_path: Path, rubric: Rubric, *, infer: bool, one_class: bool = False
) -> Evidence:
    """With `infer`, nobody wrote the rubric, so the labels say which reasons are critical."""
    rows = read_table(
        verdicts_path, required=["episode", "evaluator", "verdict"], synonyms=SYNONYMS
    )
    if not rows:
        raise BadInput(f"{verdicts_path} holds no verdicts.")
    labels = LabelFile.read(gold_path, None)
    gold, classes = _gold(
        labels, labels.infer_rubric(rubric) if infer else rubric, infer, one_class
    )
    evaluators = _one_spelling((row["evaluator"] for row in rows), name_key)
    matched, unlabelled = _match(rows, gold, evaluators)
    if not any(matched.values()):
        raise BadInput(
            f"No episode is in both files: {gold_path} has names like {min(gold)!r}, "
            f"and {verdicts_path} like {min(unlabelled)!r}."
        )
    repeats = sum(
        len(same) - len({tuple(row.cells.values()) for row in same})
        for by_episode in (labels.rows, *matched.values())
        for same in by_episode.values()
        if len(same) > 1
    )
    notes = [
        *_about_absent(matched, gold),
        *_listed("Episodes with verdicts but no label, left out", unlabelled),
        *_listed("Columns of the label file that were ignored", labels.ignored),
        *([f"Repeated rows, counted once: {repeats:,}."] if repeats else []),
        *_listed(
            "Labels whose name is like another's, so that only one of them is tested",
            [name for name, example in gold.items() if example.lineage != name],
        ),
        *(
            f"{written!r} and {name!r} are taken for one evaluator."
            for written, name in sorted(evaluators.items())
            if written != name
        ),
    ]
    verdicts = {
        evaluator: {episode: _answer(same) for episode, same in given.items()}
        for evaluator, given in matched.items()
    }
    ungrouped = [same[0] for same in labels.rows.values() if not any(row["group"] for row in same)]
    return Evidence(gold, classes, verdicts, notes, ungrouped)


def _one_spelling(names: Iterable[str], key: Callable[[str], str]) -> dict[str, str]:
    """For each name, the first in sorted order of those that have its key."""
    first: dict[str, str] = {}
    return {name: first.setdefault(key(name), name) for name in sorted(set(names))}


def _about_absent(
    matched: Mapping[str, Mapping[str, list[Row]]], gold: Collection[str]
) -> list[str]:
    answered = {
        evaluator: {episode for episode, same in given.items() if same[0]["verdict"]}
        for evaluator, given in matched.items()
    }
    if not (count := sum(len(gold) - len(episodes) for episodes in answered.values())):
        return []
    evaluator = min(sorted(answered), key=lambda name: len(answered[name]))
    episode = min(set(gold) - answered[evaluator])
    return [
        f"Absent verdicts, each counted as the worst answer: {count:,}, "
        f"such as that of {evaluator!r} on {episode!r}."
    ]


def _gold(
    labels: LabelFile, rubric: Rubric, inferred: bool, one_class: bool
) -> tuple[dict[str, Example], tuple[str, ...]]:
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
    if not explained and (inferred or seen == {UNEXPLAINED}):
        return gold, tuple(sorted(seen | {UNEXPLAINED}))
    # A critical class with no example must still be tested, and so keep the Keep side off.
    return gold, tuple(sorted(seen | rubric.classes)) or (UNEXPLAINED,)


def _group(episode: str, rows: Iterable[Row], groups: Mapping[str, str]) -> str:
    grouped = [row for row in rows if row["group"]]
    for row in grouped:
        if groups[row["group"]] != groups[grouped[0]["group"]]:
            raise row.error(
                f"{episode!r} is in group {row['group']!r} here, "
                f"but in {grouped[0]['group']!r} on line {grouped[0].line}."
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
    stem = re.sub(r"(?i)\.(mp4|mov|mkv|avi|webm|mcap|h5|hdf5|parquet)$", "", name)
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
                f"but {_verdict(first)} on line {first.line}. Keep one of the two rows."
            )
    spans = (Span(reason, *_interval(row)) for row in rows for reason in reasons_in(row))
    return Answer(_verdict(first), tuple(dict.fromkeys(spans)))


def _interval(row: Row) -> tuple[float | None, float | None]:
    start, end = row.number("start_s"), row.number("end_s")
    times = [time for time in (start, end) if time is not None]
    if not all(0 <= time < inf for time in times) or times != sorted(times):
        raise row.error("start_s and end_s are seconds from 0, and the start comes first.")
    return start, end


def _listed(what: str, names: Collection[str]) -> list[str]:
    return [f"{what}: {len(names):,}, such as {min(names)!r}."] if names else []
