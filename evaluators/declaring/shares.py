"""How much of a customer's spending cap the builders may use before they hold a seat."""

from functools import lru_cache

from django.db.models import Q, QuerySet, Sum

from accounts.models import Role, User
from accounts.queries import roles_in
from evaluators.calls.errors import CannotCall
from evaluators.models import Call, EvaluatorVersion, Reservation

ONE_BUILDER, ALL_BUILDERS = 0.25, 0.5


def payer_of(project_id: int, digest: str) -> User | None:
    """The builder whose share pays for this version's calls. A seat's work is the customer's."""
    if not _is_submitted(project_id, digest):
        return None
    version = EvaluatorVersion.objects.defer("weights").get(project=project_id, digest=digest)
    if Role.CUSTOMER in roles_in(version.project, version.builder):
        return None
    theirs = version.project.versions.filter(builder=version.builder, submitted=True)
    seated = theirs.filter(seats__isnull=False, seats__unseated=None)
    # By its settings, so that a seat's successor after an upgrade counts too.
    is_seated = version.settings in seated.values_list("settings", flat=True)
    return None if is_seated else version.builder


@lru_cache(maxsize=32)
def _is_submitted(project_id: int, digest: str) -> bool:
    """Its digest covers this, so it never changes."""
    return EvaluatorVersion.objects.get(project=project_id, digest=digest).submitted


def fits_share(project_id: int, builder: User, worst_usd: float, cap: float) -> bool:
    """Whether a call may start now. Raises if waiting for those in flight could not help."""
    spent = _sums(Call.objects.filter(project=project_id), "cost_usd", builder)
    held = _sums(Reservation.objects.filter(project=project_id), "usd", builder)
    shares = {"own": (ONE_BUILDER, f"The builder {builder}"), "all": (ALL_BUILDERS, "Builders")}
    has_room = True
    for whose, (share, who) in shares.items():
        if spent[whose] + worst_usd > share * cap:
            raise CannotCall(
                f"{who} may spend {share:.0%} of the spending limit on scores and entries, and "
                "the next call could pass that. Raise the limit to go on.",
                stops=True,
            )
        has_room &= spent[whose] + held[whose] + worst_usd <= share * cap
    return has_room


def _sums(
    rows: QuerySet[Call] | QuerySet[Reservation], field: str, builder: User
) -> dict[str, float]:
    own = Sum(field, filter=Q(builder=builder), default=0.0)
    return rows.filter(builder__isnull=False).aggregate(own=own, all=Sum(field, default=0.0))
