"""Keeping a project on the edition of a template that it has, when a release brings a later one.

Other reasons would void its certificate and reopen its decisions, though nobody changed anything.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from rubrics.check_ids import CheckId
from rubrics.schema import Reason, Rubric


class Inherited(tuple[Reason, ...]):
    """Reasons that came from a template. They equal the same ones written out."""

    __slots__ = ()


@dataclass(frozen=True)
class Edition:
    """What the templates gained in one release."""

    reasons: tuple[str, ...]
    checks: tuple[CheckId, ...]

    def taken_from(self, reasons: Sequence[Reason]) -> tuple[Reason, ...]:
        return tuple(
            one.model_copy(update={"checks": tuple(c for c in one.checks if c not in self.checks)})
            for one in reasons
            if one.id not in self.reasons
        )


NEWEST_FIRST = (
    Edition(
        reasons=("contact_untracked",),
        checks=(
            *("track_lag", "track_shape", "track_drift"),
            *("action_copies_state", "action_dead", "action_trails_state", "colours_swapped"),
        ),
    ),
)


def inheriting(rubric: Rubric) -> Rubric:
    return rubric.model_copy(update={"reasons": Inherited(rubric.reasons)})


def in_edition_of(in_use: Rubric, rubric: Rubric) -> Rubric:
    """The rubric, with the reasons in use if those are an earlier edition of what it inherits."""
    reasons = rubric.reasons
    if not isinstance(reasons, Inherited):
        return rubric
    for edition in NEWEST_FIRST:
        if (reasons := edition.taken_from(reasons)) == in_use.reasons:
            return rubric.model_copy(update={"reasons": reasons})
    return rubric
