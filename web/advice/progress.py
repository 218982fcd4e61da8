"""How far each adviser has got with each batch. Nothing here tells what it said."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Sum

from accounts.models import Project
from batches.advice import ADVISED
from batches.advice_summaries import note_all
from batches.models import AdviceSummary, Batch
from batches.queries import batches_of, replaced_in
from judgments.models import Assignment
from records.chunking import chunks
from web.advice.access import Advised
from web.advice.uuids import digits

AT_ONCE = 500
UNANSWERED = [state for state in Assignment.State if state != Assignment.State.ANSWERED]


@dataclass
class Progress:
    # With `error` among them.
    verdicts: Counter[str] = field(default_factory=Counter)
    unanswered: int = 0
    # These wait for a batch API, and are not among the unanswered.
    deferred: int = 0
    errors: Counter[str] = field(default_factory=Counter)
    # Null if no call came with a price.
    spend_usd: float | None = None

    @property
    def answered(self) -> int:
        return self.verdicts.total() - self.failed

    @property
    def causes(self) -> list[tuple[str, int]]:
        return self.errors.most_common()

    @property
    def failed(self) -> int:
        return self.errors.total()

    def spend(self, usd: float | None) -> None:
        if usd is not None:
            self.spend_usd = (self.spend_usd or 0) + usd


def advised_batches(project: Project) -> QuerySet[Batch]:
    asked = Assignment.objects.filter(then=ADVISED, subject=OuterRef("pk"))
    return batches_of(project).filter(Exists(asked)).select_related("rubric__project")


def progress_in(project: Project, batches: Sequence[Batch]) -> list[tuple[Advised, Progress]]:
    """Each adviser's progress. An error counts until a later try ends, and all tries cost."""
    for batch in batches:
        note_all(batch)
    return _as_noted(project, batches)


def _as_noted(project: Project, batches: Sequence[Batch]) -> list[tuple[Advised, Progress]]:
    found: dict[tuple[int, str], Progress] = defaultdict(Progress)
    versions = list(project.versions.defer("weights").order_by("-pk"))
    digests = {version.pk: version.digest for version in versions}
    replaced = replaced_in(batches)
    current = ~Q(episode__in=replaced if replaced.exists() else [])
    summaries = AdviceSummary.objects.filter(batch__in=batches)
    kinds = summaries.values_list("batch", "version", "verdict", "error")
    for batch_id, version, verdict, error, count, usd in kinds.annotate(
        count=Count("batch", filter=current & Q(latest=True)), usd=Sum("cost_usd")
    ):
        progress = found[batch_id, digests[version]]
        progress.verdicts[verdict] += count
        if error and count:
            progress.errors[error] += count
        progress.spend(usd)
    asked = Assignment.objects.filter(then=ADVISED, subject__in=[batch.pk for batch in batches])
    waiting = asked.filter(state__in=UNANSWERED)
    is_open = current & Q(state=Assignment.State.OPEN)
    stored = project.deferred_calls.filter(error="").values("assignment")
    by_judge = waiting.values_list("subject", "judge")
    unanswered = by_judge.annotate(
        count=Count("pk", filter=is_open), deferred=Count("pk", filter=is_open & Q(pk__in=stored))
    )
    # To group them SQLite reads all that were asked, so it is first asked whether there are any.
    is_waiting = waiting.exists()
    for batch_id, judge, count, deferred in unanswered if is_waiting else ():
        progress = found[batch_id, judge]
        progress.unanswered, progress.deferred = count - deferred, deferred
    for key, usd in _spent_on(waiting, project) if is_waiting else ():
        found[key].spend(usd)
    return [
        (Advised(batch, version), found[batch.pk, version.digest])
        for batch in batches
        for version in versions
        if (batch.pk, version.digest) in found
    ]


def _spent_on(
    waiting: QuerySet[Assignment], project: Project
) -> Iterator[tuple[tuple[int, str], float]]:
    """A judgment carries the cost of its calls. Until there is one, only the ledger has them."""
    priced = project.calls.exclude(cost_usd=None).alias(key=digits("scope"))
    ours = priced.filter(key__in=waiting.values_list(digits("public_id")))
    spent = dict(ours.values_list("scope").annotate(Sum("cost_usd")))
    for scopes in chunks(list(spent), AT_ONCE):
        asked = Assignment.objects.filter(public_id__in=scopes)
        for scope, batch_id, judge in asked.values_list("public_id", "subject", "judge"):
            yield (batch_id, judge), spent[str(scope)]


def progress_of(advised: Advised) -> Progress:
    """For a page that has read the advice, or asked whether it may, and so has noted it all."""
    rows = _as_noted(advised.batch.rubric.project, [advised.batch])
    return next(progress for one, progress in rows if one == advised)
