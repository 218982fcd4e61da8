"""Expiring links to an episode's footage. Whoever holds one needs no token."""

from dataclasses import dataclass
from datetime import timedelta

from django.core import signing
from django.shortcuts import get_object_or_404

from episodes.models import Episode
from evaluators.models import EvaluatorVersion
from inputs.errors import Conflict
from judgments.models import Assignment
from reviews.models import Gold, Pool
from rubrics.models import RubricVersion

LINK_LIFE = timedelta(hours=1)
SALT = "keepset media"


@dataclass(frozen=True)
class Linked:
    episode: Episode
    rubric: RubricVersion
    # None for training gold.
    assignment: Assignment | None

    @property
    def shows_measurements(self) -> bool:
        """A version that is not pinned to the checks must not read them."""
        if self.assignment is None:
            return True
        versions = EvaluatorVersion.objects.filter(project=self.rubric.project_id)
        return versions.filter(digest=self.assignment.judge).exclude(checks="").exists()


def to_assignment(assignment: Assignment) -> str:
    """It names the assignment alone, so two links to one episode have nothing in common."""
    return signing.dumps(assignment.public_id.hex, salt=SALT)


def to_training(gold: Gold) -> str:
    return signing.dumps(gold.pk, salt=SALT)


def follow(link: str) -> Linked:
    try:
        named = signing.loads(link, salt=SALT, max_age=LINK_LIFE)
    except signing.BadSignature:
        raise Conflict("link_expired", "This link is wrong, or over an hour old.") from None
    if isinstance(named, int):
        gold = get_object_or_404(Gold, pk=named, placement__pool=Pool.TRAINING)
        return Linked(gold.episode, gold.judgment.rubric, None)
    assignment = Assignment.objects.select_related("episode", "rubric").get(public_id=named)
    if assignment.state != Assignment.State.OPEN:
        raise Conflict("link_expired", "This link's assignment is closed.")
    return Linked(assignment.episode, assignment.rubric, assignment)
