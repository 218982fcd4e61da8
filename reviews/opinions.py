"""What a review's judges said, in brief, so that thousands of reviews can be compared at once."""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from rubrics.answers import Answer


class Opinion(NamedTuple):
    judge: str
    # Only the verdict, reasons and severities, so that thousands of judgments share a few.
    answer: Answer


def write_opinions(said: Iterable[tuple[str, Mapping[str, Any]]]) -> str:
    """From each judgment's judge and content, in order. Empty unless there are several."""
    brief = [
        [judge, one["verdict"], [[f["reason"], f["severity"]] for f in one.get("failures", ())]]
        for judge, one in said
    ]
    return json.dumps(brief, separators=(",", ":")) if len(brief) > 1 else ""


@lru_cache(maxsize=4096)
def read_opinions(text: str) -> tuple[Opinion, ...]:
    return tuple(
        Opinion(judge, _bare(verdict, tuple(map(tuple, marks))))
        for judge, verdict, marks in json.loads(text)
    )


@lru_cache(maxsize=1024)
def _bare(verdict: str, marks: tuple[tuple[str, str], ...]) -> Answer:
    failures = [{"reason": reason, "severity": severity} for reason, severity in marks]
    return Answer.model_validate({"verdict": verdict, "failures": failures})
