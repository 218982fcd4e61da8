"""Expiring links to an episode's footage. Whoever holds one needs no token."""

from dataclasses import dataclass
from datetime import timedelta

from django.core import signing
from django.db.models import Q
from django.shortcuts import get_object_or_404

from accounts.models import Membership, User
from episodes.models import Episode
from evaluators.models import EvaluatorVersion
from evaluators.queries import BUILDING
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
        """Whether the link may show measurements: not to a version that is not pinned to them."""
        if self.assignment is None:
            return True
        versions = EvaluatorVersion.objects.filter(project=self.rubric.project_id)
        return versions.filter(digest=self.assignment.judge).exclude(checks="").exists()


def to_assignment(assignment: Assignment) -> str:
    """A link that names the assignment alone, so two to one episode have nothing in common."""
    return signing.dumps(assignment.public_id.hex, salt=SALT)


def to_training(gold: Gold, builder: User) -> str:
    return signing.dumps([gold.pk, builder.public_id.hex], salt=SALT)


def follow(link: str) -> Linked:
    """What a link shows, while the builder who was given it is in the project."""
    try:
        named = signing.loads(link, salt=SALT, max_age=LINK_LIFE)
    except signing.BadSignature:
        named = None
    match named:
        case [gold_id, builder_id]:
            gold = get_object_or_404(Gold, pk=gold_id, placement__pool=Pool.TRAINING)
            found = Linked(gold.episode, gold.judgment.rubric, None)
            builder = Q(user__public_id=builder_id)
        case str():
            assignment = Assignment.objects.select_related("episode", "rubric").get(public_id=named)
            if assignment.state != Assignment.State.OPEN:
                raise Conflict("link_expired", "This link's assignment is closed.")
            found = Linked(assignment.episode, assignment.rubric, assignment)
            versions = EvaluatorVersion.objects.filter(digest=assignment.judge)
            builder = Q(user__in=versions.values("builder"))
        case _:
            raise Conflict("link_expired", "This link is wrong, or over an hour old.")
    building = Membership.objects.filter(project=found.rubric.project_id, role__in=BUILDING)
    if not building.filter(builder).exists():
        raise Conflict("link_expired", "This link's builder has left the project.")
    return found
