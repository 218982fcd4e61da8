"""What a round found about the panel that it seated: a proof in advance, or an estimate."""

from pydantic import BaseModel, Field

from contests.statistics.consensus import Quorums


class Bound(BaseModel, frozen=True):
    """One rate, shown on sealed gold to be within its ceiling."""

    misses: int
    n: int
    allowed: int = Field(description="The most misses that would have passed.")
    upper: float = Field(description="The upper bound on the rate, at the certificate's level.")


class Estimate(BaseModel, frozen=True):
    """One rate, as weighted held-back gold suggests it."""

    misses: int
    n: int
    rate: float


class Certificate(BaseModel, frozen=True):
    members: tuple[str, ...]
    quorums: Quorums
    rank: int = Field(description="The panel's place, from 1, in the order that ranking gold set.")
    level: float = Field(description="The share of delta at which the panel was tested.")
    false_accepts: dict[str, Bound] = Field(description="By class; empty if the Keep side is off.")
    false_drops: Bound | None = Field(description="None if the drop side is off.")
    automation: float = Field(description="The share of sealed gold rightly kept or dropped.")
    p0: dict[str, dict[str, float]] = Field(
        description="The miss rate that audits hold each member to, by class and for GOLD_KEEPS."
    )


class Qualified(BaseModel, frozen=True):
    """A panel that was seated on an estimate. Its fields mean what a certificate's do."""

    members: tuple[str, ...]
    quorums: Quorums
    false_accepts: dict[str, Estimate]
    false_drops: Estimate | None
    automation: float
    p0: dict[str, dict[str, float]]
