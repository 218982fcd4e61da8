"""Who may work a project's queue."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import F, QuerySet

from accounts.models import Project, Role, User
from judgments.models import Judgment, Source
from reviews.models import Agreement, Gold, Pool, Qualification
from reviews.queries import usable_gold
from rubrics.models import RubricVersion
from rubrics.queries import rubric_in_use


@dataclass(frozen=True)
class Expert:
    user: User
    is_customer: bool
    # They joined before the project first had a test.
    came_first: bool
    attempt: Qualification | None

    @property
    def qualified(self) -> bool:
        if self.attempt is None:
            return self.is_customer or self.came_first
        if self.attempt.state == Qualification.State.TRAINING:
            return self.is_customer
        return self.attempt.state != Qualification.State.FAILED


def experts_of(project: Project, *, only: User | None = None) -> list[Expert]:
    members = project.memberships.filter(user__is_active=True, **({"user": only} if only else {}))
    customers = set(members.filter(role=Role.CUSTOMER).values_list("user", flat=True))
    attempts = {one.expert_id: one for one in project.qualifications.order_by("pk")}
    since = _tested_since(project)
    return [
        Expert(
            member.user,
            is_customer=member.user_id in customers,
            came_first=since is None or member.created_at < since,
            attempt=attempts.get(member.user_id),
        )
        for member in members.filter(role=Role.EXPERT).select_related("user").order_by("pk")
    ]


def working_experts(project: Project) -> set[str]:
    """The public ids of those who are worth waiting for. A customer is, once they have judged."""
    return {
        str(expert.user.public_id)
        for expert in experts_of(project)
        if expert.qualified
        and (not expert.is_customer or _said(project).filter(judge=expert.user.public_id).exists())
    }


def teaching_gold(rubric: RubricVersion) -> QuerySet[Gold]:
    """The gold that newcomers may be shown, and held to."""
    training = usable_gold(rubric).filter(placement__pool=Pool.TRAINING)
    return training.exclude(agreement=Agreement.SPLIT).exclude(episode__measured=None)


def has_test(rubric: RubricVersion) -> bool:
    """Whether there is enough gold to practise and be tested on under this version."""
    return teaching_gold(rubric).count() >= _gold_needed(rubric)


def _gold_needed(rubric: RubricVersion) -> int:
    return rubric.definition.experts.practice + rubric.definition.experts.test


def _tested_since(project: Project) -> datetime | None:
    """When the project first had both an expert's work, and enough gold to test another on.

    It counts every rubric version, and gold as it was first frozen, so that no later edit,
    correction or erasure excuses anybody.
    """
    if (first := _said(project).order_by("pk").first()) is None:
        return None
    originals = Gold.objects.filter(
        placement__project=project, placement__pool=Pool.TRAINING, supersedes=None
    ).exclude(agreement=Agreement.SPLIT)
    frozen = originals.order_by("pk").values_list("freeze__created_at", flat=True)
    published: dict[tuple[str, int], datetime] = {}
    for version in project.rubrics.annotate(at=F("record__created_at")).order_by("number"):
        published.setdefault((version.standard, _gold_needed(version)), version.at)
    moments = (
        max(at, enough_at, first.created_at)
        for (standard, needed), at in published.items()
        for enough_at in frozen.filter(standard=standard)[needed - 1 : needed]
    )
    return min(moments, default=None)


def _said(project: Project) -> QuerySet[Judgment]:
    return Judgment.objects.filter(source=Source.EXPERT, rubric__project=project)


def why_no_retest(expert: Expert, *, test_is_ready: bool) -> str | None:
    """Why this expert cannot be given a new test, or None if they can."""
    if expert.is_customer:
        return f"{expert.user} is a customer, who sees the gold and so takes no test."
    if not expert.qualified and not (
        expert.attempt and expert.attempt.state == Qualification.State.FAILED
    ):
        return f"{expert.user} has a test to finish already."
    return None if test_is_ready else "The rubric in use has too little training gold for a test."


def is_test_ready(project: Project) -> bool:
    rubric = rubric_in_use(project)
    return rubric is not None and has_test(rubric)


def names_of(judgments: Iterable[Judgment]) -> dict[str, str]:
    """The names of the experts who made these judgments, by their public ids."""
    ids = {one.judge for one in judgments if one.source == Source.EXPERT}
    return {str(user.public_id): user.username for user in User.objects.filter(public_id__in=ids)}
