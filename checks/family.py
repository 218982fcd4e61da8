"""The interface between a family of checks and whatever runs them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from checks.findings import Outcome
from checks.measurements import Measurements
from checks.relative.reference import Profile, Reference
from rubrics.check_ids import CheckId

Check = Callable[[Measurements], Iterable[Outcome]]
"""Anything more that a check needs, such as a threshold, is a keyword bound with `partial`."""
Comparison = Callable[[Profile, Reference], Iterable[Outcome]]


@dataclass(frozen=True)
class Family:
    checks: Mapping[CheckId, Check]
    numbers: Callable[[Measurements], dict[str, float]] = lambda _: {}
    """What the family adds to an episode's profile, for its comparisons to read."""
    comparisons: Mapping[CheckId, Comparison] = field(default_factory=dict)
