"""Reading advice costs the reader their blindness, so nothing shows it until they have agreed."""

from dataclasses import dataclass
from uuid import UUID

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse

from accounts.queries import user_of
from batches.access import customers_batch
from batches.advice import Ranking, advisers_of, has_seen_advice, show_advice
from batches.models import Batch
from evaluators.models import EvaluatorVersion

CAPTION_AUDIT = "caption-audit"


@dataclass(frozen=True)
class Advised:
    """One batch, and one version that was asked about it."""

    batch: Batch
    version: EvaluatorVersion

    @property
    def route(self) -> list[object]:
        return [self.batch.rubric.project.public_id, self.batch.public_id, self.version.digest]

    @property
    def url(self) -> str:
        return reverse("advice-list", args=self.route)

    @property
    def audits_captions(self) -> bool:
        return self.version.kind == CAPTION_AUDIT


def access_advised(request: HttpRequest, project_id: UUID, batch_id: UUID, adviser: str) -> Advised:
    batch = customers_batch(request, project_id, batch_id)
    return Advised(batch, get_object_or_404(advisers_of(batch), digest=adviser))


def agree(request: HttpRequest, advised: Advised) -> None:
    """Note that they agree to see advice. The session remembers, for answers still to come."""
    request.session[advised.url] = True
    # Noting a large batch as seen takes as long as the page that follows.
    show_advice(advised.batch, advised.version, to=user_of(request))


def read_if_agreed(request: HttpRequest, advised: Advised) -> Ranking | None:
    """The advice, if they have agreed to see it, or have seen some on all these episodes."""
    reader = user_of(request)
    if not (
        advised.url in request.session or has_seen_advice(advised.batch, advised.version, reader)
    ):
        return None
    return show_advice(advised.batch, advised.version, to=reader)
