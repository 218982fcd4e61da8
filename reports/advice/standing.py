"""How far each adviser has got with each batch. Nothing here tells what it said."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from django.db.models import Count, Exists, OuterRef, QuerySet, Sum

from accounts.models import Project
from batches.advice import ADVISED
from batches.models import Batch
from batches.queries import batches_of
from judgments.models import Assignment
from reports.advice.access import Advised


@dataclass
class Standing:
    answered: int = 0
    unanswered: int = 0
    errors: Counter[str] = field(default_factory=Counter)
    # Null if no call came with a price.
    spend_usd: float | None = None

    @property
    def causes(self) -> list[tuple[str, int]]:
        return self.errors.most_common()

    @property
    def failed(self) -> int:
        return self.errors.total()


def advised_batches(project: Project) -> QuerySet[Batch]:
    asked = Assignment.objects.filter(then=ADVISED, subject=OuterRef("pk"))
    return batches_of(project).filter(Exists(asked)).select_related("rubric__project")


def standings(project: Project, batches: Sequence[Batch]) -> list[tuple[Advised, Standing]]:
    """As in the list, an error stands until a later try ends. All tries add to the spend."""
    asked = Assignment.objects.filter(then=ADVISED, subject__in=[batch.pk for batch in batches])
    again = Assignment.objects.filter(
        episode=OuterRef("episode"),
        then=ADVISED,
        subject=OuterRef("subject"),
        judge=OuterRef("judge"),
        pk__gt=OuterRef("pk"),
        state=Assignment.State.ANSWERED,
    )
    found: dict[tuple[int, str], Standing] = defaultdict(Standing)
    for batch_id, judge, usd in asked.values_list("subject", "judge").annotate(
        Sum("judgment__cost_usd")
    ):
        found[batch_id, judge].spend_usd = usd
    for key, usd in _spent_on_unanswered(project, asked):
        found[key].spend_usd = (found[key].spend_usd or 0) + usd
    latest = asked.filter(~Exists(again), episode__replaced=False)
    for batch_id, judge, state, error, count in latest.values_list(
        "subject", "judge", "state", "judgment__error"
    ).annotate(Count("pk")):
        standing = found[batch_id, judge]
        if error:
            standing.errors[error] += count
        elif state == Assignment.State.ANSWERED:
            standing.answered += count
        elif state == Assignment.State.OPEN:
            standing.unanswered += count
    digests = {judge for _, judge in found}
    versions = project.versions.filter(digest__in=digests).defer("weights").order_by("-pk")
    return [
        (Advised(batch, version), found[batch.pk, version.digest])
        for batch in batches
        for version in versions
        if (batch.pk, version.digest) in found
    ]


def _spent_on_unanswered(
    project: Project, asked: QuerySet[Assignment]
) -> Iterator[tuple[tuple[int, str], float]]:
    """A judgment carries the cost of its calls. Until there is one, only the ledger has them."""
    waiting = asked.filter(judgment=None).values_list("public_id", "subject", "judge")
    if keys := {str(scope): (batch_id, judge) for scope, batch_id, judge in waiting}:
        priced = project.calls.exclude(cost_usd=None)
        for scope, usd in priced.values_list("scope").annotate(Sum("cost_usd")):
            if scope in keys:
                yield keys[scope], usd


def standing_of(advised: Advised) -> Standing:
    rows = standings(advised.batch.rubric.project, [advised.batch])
    return next(standing for one, standing in rows if one == advised)
