"""An episode's secret clock, which picks fresh audits and release samples alike. It is pure."""

from math import expm1, log1p

# Past every clock, since a draw has 52 bits.
TOP_LEVEL = 40.0


def level_of(share: float) -> float:
    """The level that reaches this share of episodes. Of a uniform draw, it gives the clock."""
    return -log1p(-share) if share < 1 else TOP_LEVEL


def share_at(level: float) -> float:
    """The chance that a clock is at or below this level."""
    return -expm1(-level)
