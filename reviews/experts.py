"""Who may work a project's queue."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from accounts.models import Project, Role, User
from judgments.models import Judgment, Source
from reviews.models import Agreement, Gold, Pool, Qualification
from reviews.queries import current_gold
from rubrics.models import RubricVersion
from rubrics.queries import rubric_in_use


@dataclass(frozen=True)
class Expert:
    user: User
    is_customer: bool
    # They were here before there was a standard to test them on, or they own it.
    exempt: bool
    attempt: Qualification | None

    @property
    def qualified(self) -> bool:
        if self.attempt is None or self.attempt.state == Qualification.State.TRAINING:
            return self.exempt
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
            exempt=member.user_id in customers or since is None or member.created_at < since,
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
    training = current_gold(rubric).filter(placement__pool=Pool.TRAINING, episode__replaced=False)
    return training.exclude(agreement=Agreement.SPLIT).exclude(episode__measured=None)


def _tested_since(project: Project) -> datetime | None:
    """When the project first had both an expert's work, and enough gold to test another on."""
    rubric, first = rubric_in_use(project), _said(project).order_by("pk").first()
    if rubric is None or first is None:
        return None
    needed = rubric.rubric.experts.practice + rubric.rubric.experts.test
    # Gold dates from its first freeze, so that a correction excuses nobody.
    originals = Gold.objects.filter(
        episode__in=teaching_gold(rubric).values("episode"),
        standard=rubric.standard,
        supersedes=None,
    )
    frozen = originals.order_by("pk").values_list("freeze__created_at", flat=True)
    return next((max(at, first.created_at) for at in frozen[needed - 1 : needed]), None)


def _said(project: Project) -> QuerySet[Judgment]:
    return Judgment.objects.filter(source=Source.EXPERT, rubric__project=project)
