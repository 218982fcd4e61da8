"""From an episode's rows to each rater's answer."""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby
from unicodedata import category, normalize

from pydantic import ValidationError

from inputs.tables import Row
from inputs.text import name_key
from reviews.labels.words import NO_WORDS, meaning, verdict_of
from rubrics.answers import Answer, Failure, Verdict
from rubrics.schema import Rubric

# With the commas and semicolons of Arabic, Chinese and Japanese.
REASON_SEPARATORS = r"[|,;\n،؛，；、]"
DITTO_MARKS = {'"', "''", "“", "”", "〃"}
# The last two shape letters in Persian and Indic words.
IN_WORDS = "_.-\u200c\u200d"


def by_rater(rows: Iterable[Row]) -> list[list[Row]]:
    """In the order of the raters' names, so that sorting a file changes nothing."""
    raters: dict[str, list[Row]] = {}
    for row in rows:
        raters.setdefault(name_key(row["rater"]), []).append(row)
    return [raters[name] for name in sorted(raters)]


def ensure_same_verdict(row: Row, first: Row, words: Mapping[str, Verdict] = NO_WORDS) -> None:
    here, there = meaning(row, words), meaning(first, words)
    if here and there and here != there:
        remedy = "" if row["rater"] else " If two people judged it, name them in a rater column."
        raise row.error(f"{row['episode']} is {here} here, but {there} on {first.place}.{remedy}")


def reasons_in(row: Row) -> list[str]:
    if row["reason"] in DITTO_MARKS:
        raise row.error(f"the reason is a ditto mark, {row['reason']}. Write the reason out.")
    written = re.split(REASON_SEPARATORS, normalize("NFC", row["reason"].lower()))
    return [name for name in map(_reason_id, written) if name]


def _reason_id(text: str) -> str:
    """Its words, joined by underscores. Many scripts write vowels as marks, which are no `\\w`."""
    words = groupby(text, lambda c: c.isalnum() or category(c)[0] == "M" or c in IN_WORDS)
    return "_".join("".join(letters) for is_word, letters in words if is_word).strip("_")


def answer_of(rows: list[Row], rubric: Rubric) -> Answer:
    """What one rater's rows say of an episode."""
    failures: list[Failure] = []
    notes = [row["note"] for row in rows if row["note"] and not reasons_in(row)]
    for row in rows:
        ensure_same_verdict(row, rows[0], rubric.label_words)
        try:
            failures += [_failure(row, name, rubric) for name in reasons_in(row)]
            answer = Answer(
                verdict=verdict_of(row, rubric.label_words),
                failures=tuple(dict.fromkeys(failures)),
                evidence="\n".join(dict.fromkeys(notes)),
            )
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem["msg"].removeprefix("Value error, ")
            raise row.error(": ".join([*map(str, problem["loc"]), cause]) + ".") from None
        if objections := answer.objections(rubric):
            raise row.error(objections[0])
    return answer


def _failure(row: Row, name: str, rubric: Rubric) -> Failure:
    alike = (one for one in rubric.reasons if normalize("NFC", one.id.lower()) == name)
    reason = next(alike, None)
    return Failure.model_validate(
        {
            "reason": reason.id if reason else name,
            "severity": row["severity"].lower() or (reason.severity if reason else "high"),
            "start_s": row.seconds("start_s"),
            "end_s": row.seconds("end_s"),
            "note": row["note"],
        }
    )
