"""What the kinds that learn from gold have in common."""

from collections.abc import Mapping, Sequence

from evaluators.builtin.base import CannotFit
from rubrics.answers import Answer, Failure
from rubrics.schema import Rubric

LEAST_OF_EACH_SIDE = 3
# The chance of each verdict with each first reason, or with none.
Shares = Mapping[tuple[str, str], float]


def ensure_both_sides(answers: Sequence[Answer], which: str = "") -> None:
    kept = sum(answer.verdict == "keep" for answer in answers)
    if min(kept, len(answers) - kept) < LEAST_OF_EACH_SIDE:
        raise CannotFit(
            f"it needs {LEAST_OF_EACH_SIDE} kept and {LEAST_OF_EACH_SIDE} dropped episodes of "
            f"training gold{which}, and there are {kept} and {len(answers) - kept}"
        )


def share_of(verdict: str, shares: Shares) -> float:
    return sum(share for (said, _), share in shares.items() if said == verdict)


def likeliest(shares: Shares, rubric: Rubric, confidence: float, wording: str) -> Answer:
    """The likeliest verdict with its likeliest reason, or an abstention below `confidence`."""
    verdict = max((said for said, _ in shares), key=lambda said: share_of(said, shares))
    share = share_of(verdict, shares)
    evidence = wording.format(verdict=verdict, share=share)
    if share < confidence:
        return Answer(verdict="abstain", evidence=evidence)
    _, named = max((one for one in shares if one[0] == verdict), key=lambda one: shares[one])
    reason = rubric.reason(named)
    failures = [Failure(reason=reason.id, severity=reason.severity)] if reason else []
    return Answer.model_validate({"verdict": verdict, "failures": failures, "evidence": evidence})
