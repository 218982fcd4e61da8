"""Who is looking, and what must stay hidden from them so that a waiting review stays blind."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from uuid import UUID

from django.db.models import Q
from django.http import Http404, HttpRequest

from accounts.models import Project, Role, User
from accounts.queries import roles_in, user_of
from batches.access import customers_project
from batches.models import Decision, Intake, IntakeSummary
from batches.rulings import SECOND_LOOK
from reviews.exposure import expose_all
from reviews.queries import open_reviews


@dataclass(frozen=True)
class Reader:
    project: Project
    user: User

    @classmethod
    def of(cls, request: HttpRequest, project_id: UUID) -> Self:
        return cls(customers_project(request, project_id), user_of(request))

    @cached_property
    def is_expert(self) -> bool:
        return Role.EXPERT in roles_in(self.project, self.user)

    @cached_property
    def hidden(self) -> Q:
        """Those that pass for pending: a panel's decisions that this reader may have to check.

        Any mark of their own would tell both the panel's verdict and why they wait.
        """
        checked = Intake.objects.filter(SECOND_LOOK, rubric__project=self.project)
        return Q(pk__in=checked.values("pk") if self.is_expert else [])

    def summary_of(self, digest: str) -> IntakeSummary:
        summaries = IntakeSummary.objects.filter(
            intake__episode__project=self.project, intake__episode__digest=digest
        )
        if summary := summaries.select_related("intake__episode").order_by("current", "pk").last():
            return summary
        raise Http404

    def is_blind_to(self, summary: IntakeSummary) -> bool:
        """Whether this reader may yet be asked for a blind judgment of it."""
        intake = summary.intake
        return self.is_expert and (
            intake.decision_id is None
            or IntakeSummary.objects.filter(self.hidden, pk=summary.pk).exists()
            or open_reviews(intake.episode, intake.rubric).exists()
        )

    def sees_judgments(self, summary: IntakeSummary) -> bool:
        """Whether they may see its judgments and records. Nobody may while it is pending."""
        return summary.intake.decision_id is not None and not self.is_blind_to(summary)

    def note_votes_shown(self, intakes: Iterable[int]) -> None:
        """Note that they saw the votes. As after advice, their label cannot test an evaluator."""
        expose_all(self.user, Intake.objects.filter(pk__in=intakes))

    def note_failures_shown(self, intakes: Iterable[int]) -> None:
        """Note that they saw the failures. Only a panel's are an evaluator's opinion."""
        by_panel = Intake.objects.filter(pk__in=intakes, decision__decided_by=Decision.By.PANEL)
        expose_all(self.user, by_panel)
