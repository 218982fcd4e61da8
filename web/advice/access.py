"""Reading advice costs the reader their blindness, so nothing shows it until they have agreed."""

from dataclasses import dataclass
from uuid import UUID

from django.http import Http404, HttpRequest
from django.urls import reverse

from accounts.queries import user_of
from batches.access import customers_batch
from batches.advice import Ranking, advisers_of, show_advice, summaries_of
from batches.models import Batch
from evaluators.models import EvaluatorVersion
from reviews.exposure import unseen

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
    for version in advisers_of(batch):
        if version.digest == adviser:
            return Advised(batch, version)
    raise Http404


def agree(request: HttpRequest, advised: Advised) -> None:
    """Note that they agree to see advice. The session remembers, for answers still to come."""
    request.session[advised.url] = True
    # Noting a large batch as seen takes as long as the page that follows.
    show_advice(advised.batch, advised.version, to=user_of(request))


def read_if_agreed(request: HttpRequest, advised: Advised) -> Ranking | None:
    """The advice, if they have agreed to see it, or have seen some on all these episodes."""
    reader = user_of(request)
    if advised.url not in request.session:
        said = summaries_of(advised.batch, advised.version)
        if not said.exists() or unseen(reader, said.filter(error="")).exists():
            return None
    return show_advice(advised.batch, advised.version, to=reader)
