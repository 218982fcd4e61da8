"""The evidence behind a release, and what it lets Keepset say. The verifier computes it again.

Every automatic decision has a secret clock, an exponential random time. Experts have judged those
whose clock is at or below the level. `docs/explanation/release.md` says why the bound holds.
"""

from bisect import bisect_left
from math import exp, fsum, log, log1p
from typing import Literal

from pydantic import BaseModel, Field

BETS = (0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 0.99)


class Stream(BaseModel, frozen=True, allow_inf_nan=False):
    """What experts found about one rate, at one level."""

    kind: Literal["failure", "good", "kept"] = Field(
        description="Its members: the episodes of one class, those that experts keep, or all kept."
    )
    name: str = Field("", description="The class, in a stream of failures.")
    ceiling: float = Field(gt=0, lt=1)
    risk: float = Field(gt=0, lt=1)
    judged: int = Field(0, ge=0, description="Members that people have judged, for any reason.")
    wrong: int = Field(0, ge=0, description="Wrong decisions that the level reached.")
    right: int = Field(0, ge=0, description="Right decisions that the level reached.")
    wrong_time: float = Field(0, ge=0, description="How long the wrong ones' clocks ran, in all.")
    right_time: float = Field(0, ge=0, description="How long the right ones' clocks ran, in all.")
    unknown: tuple[float, ...] = Field(
        (), description="The clocks of reached decisions that may be wrong, and have no label."
    )
    unreached: int = Field(ge=0, description="Automatic decisions of its side that still stand.")

    def log_evidence(self, level: float, excess: float = 0) -> float:
        """The logarithm of E, against more than ceiling * members + excess being wrong."""
        logs = [self._log_winnings(bet, level, excess) for bet in BETS]
        most = max(logs)
        return most + log(fsum(exp(one - most) for one in logs) / len(BETS))

    def passes(self, level: float, excess: int = 0) -> bool:
        return self.unreached <= excess or self.log_evidence(level, excess) >= -log(self.risk)

    def least_excess(self, level: float) -> int:
        """How many wrong decisions beyond the ceiling the evidence cannot rule out."""
        return bisect_left(range(self.unreached), True, key=lambda one: self.passes(level, one))

    def _log_winnings(self, bet: float, level: float, excess: float) -> float:
        alpha = self.ceiling
        k = bet / (1 - alpha)
        on_wrong, on_right = log1p(-bet), log1p(k * alpha)
        # Whether an episode is kept does not depend on its class, so none would add to `judged`.
        as_member = 0 if self.kind == "kept" else k * alpha * level
        worst = (
            min(0, as_member + bet * t + on_wrong, as_member - k * alpha * t + on_right)
            for t in self.unknown
        )
        times = (1 - alpha) * self.wrong_time - alpha * self.right_time
        return (
            k * ((alpha * self.judged + excess) * level + times)
            + self.wrong * on_wrong
            + self.right * on_right
            + fsum(worst)
        )


class Reading(BaseModel, frozen=True, allow_inf_nan=False):
    """Every stream of a release, at a level whose labels are all in."""

    level: float = Field(ge=0)
    streams: tuple[Stream, ...] = Field(min_length=1)

    @property
    def passes(self) -> bool:
        return all(stream.passes(self.level) for stream in self.streams)

    def statements(self) -> list[str]:
        """What may be signed, a sentence for each stream, and then how sure that is."""
        said = [_statement(one, one.least_excess(self.level)) for one in self.streams]
        weaker = "The release was stopped early, so this is weaker than the rubric's ceilings."
        return [*said, self._confidence(), *([] if self.passes else [weaker])]

    def _confidence(self) -> str:
        about = {
            "failure": "failures kept",
            "good": "good episodes dropped",
            "kept": "what was kept",
        }
        risks = {kind: fsum(s.risk for s in self.streams if s.kind == kind) for kind in about}
        each = [
            f"on {about[kind]} holds with {_percent(1 - risk)} confidence"
            for kind, risk in risks.items()
            if risk
        ]
        together = _percent(max(0, 1 - fsum(risks.values())))
        return f"The bound {', and that '.join(each)}. Together they hold with at least {together}."


def _statement(stream: Stream, excess: int) -> str:
    most = _percent(stream.ceiling) + (f" and {excess:,} more" if excess else "")
    if stream.kind == "good":
        return f"Of the good episodes in this delivery, at most {most} were dropped."
    if stream.kind == "kept":
        return f"Of the episodes kept in this delivery, at most {most} have a critical failure."
    return f"Of the episodes in this delivery with failure {stream.name}, at most {most} were kept."


def _percent(share: float) -> str:
    return f"{round(share * 100, 6):g}%"
