"""Turning stored gold, judgments and rubrics into what the statistics take."""

from collections.abc import Iterable, Sequence
from math import ceil, log, log1p
from typing import Any

from accounts.draws import draw
from contests.statistics import pools
from contests.statistics.consensus import ERROR
from contests.statistics.scorecards import Bars
from episodes.lineage import first_of
from inputs.text import name_key
from judgments.models import Judgment
from reviews.models import Gold
from rubrics.answers import Answer
from rubrics.models import RubricVersion
from rubrics.schema import UNEXPLAINED, Rubric

# Of gold: what no example is made from. Loading it would take longer than the statistics do.
UNREAD = (
    *("standard", "source", "freeze", "supersedes"),
    *(
        f"episode__{name}"
        for name in ("description", "files", "streams", "root", "checksum", "footage")
    ),
    *(f"judgment__{name}" for name in ("created_at", "judge", "assignment", "seconds", "cost_usd")),
)
OF_A_VOTE = ("error", "verdict", "content__failures", "seconds", "cost_usd")


def classes_for(gold: Sequence[Gold], rubric: Rubric) -> list[str]:
    return classes_among([one.judgment.answer for one in gold], rubric)


def classes_among(answers: Sequence[Answer], rubric: Rubric) -> list[str]:
    """The classes that must be proved. Where no Reject gives a reason, Reject is the one."""
    seen = {name for one in answers for name in one.classes(rubric)}
    if seen == {UNEXPLAINED} and not any(
        one.verdict == "reject" and one.failures for one in answers
    ):
        return [UNEXPLAINED]
    return sorted(rubric.classes | seen) or [UNEXPLAINED]


def classes_in(answer: Answer, rubric: Rubric, proved: Sequence[str]) -> frozenset[str]:
    """An expert's classes, as a round that proved these would count them."""
    if list(proved) == [UNEXPLAINED] and answer.verdict == "reject":
        return frozenset(proved)
    return answer.classes(rubric)


def terms_for(rubric: Rubric, classes: Iterable[str], seats: int | None = None) -> pools.Terms:
    return pools.Terms(
        classes=tuple(classes),
        false_accept=rubric.ceilings.false_accept,
        false_drop=rubric.ceilings.false_drop,
        delta=rubric.ceilings.risk,
        seats=seats or rubric.seats,
        scope=rubric.gold.scope,
    )


def least_for_a_certificate(rubric: Rubric) -> int:
    """The fewest sealed examples of a class on which a panel could pass."""
    return ceil(log(terms_for(rubric, ()).level(1)) / log1p(-rubric.ceilings.false_accept))


def bars_for(rubric: Rubric) -> Bars:
    return Bars(**rubric.entry_bars.model_dump())


def session_of(gold: Gold) -> str:
    """Empty if none is named. A rework has that of its original, whatever its own metadata says."""
    return first_of(gold.episode).group or gold.episode.group


def group_of(gold: Gold) -> str:
    return session_of(gold) or first_of(gold.episode).content


def public_name(gold: Gold, rubric: RubricVersion) -> str:
    """The id under which builders know a training example."""
    return draw(rubric.project.draw_key, "example", gold.episode.digest)[:16]


def example(gold: Gold, group: str, rubric: RubricVersion) -> pools.Example:
    answer = gold.judgment.answer
    return pools.Example(
        verdict=answer.verdict,
        classes=answer.classes(rubric.definition),
        group=name_key(group),
        order=draw(rubric.project.draw_key, "tested", gold.episode.digest),
        failures=_spans(answer),
        lineage=str(first_of(gold.episode).pk),
    )


def vote(judgment: Judgment) -> pools.Answer:
    said = None if judgment.error else judgment.answer
    return answered(said, judgment.seconds, judgment.cost_usd)


def stored_vote(
    error: str,
    verdict: str,
    failures: list[dict[str, Any]] | None,
    seconds: float | None,
    cost_usd: float | None,
) -> pools.Answer:
    """As `vote`, from the columns `OF_A_VOTE`, which takes a fraction of the time."""
    if error:
        return answered(None, seconds, cost_usd)
    spans = (pools.Span(f["reason"], f.get("start_s"), f.get("end_s")) for f in failures or ())
    return pools.Answer(verdict, tuple(spans), seconds, cost_usd)


def answered(said: Answer | None, seconds: float | None, cost_usd: float | None) -> pools.Answer:
    """None is a call that failed."""
    verdict, spans = (said.verdict, _spans(said)) if said else (ERROR, ())
    return pools.Answer(verdict, spans, seconds, cost_usd)


def _spans(answer: Answer) -> tuple[pools.Span, ...]:
    return tuple(pools.Span(f.reason, f.start_s, f.end_s) for f in answer.failures)
