"""Which episodes a reader asks for, and their order: worst first."""

from collections.abc import Mapping
from itertools import product
from typing import Annotated, Literal, get_args
from uuid import UUID

from django.db.models import Case, F, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce
from pydantic import BaseModel, Field

from accounts.models import Project
from batches.models import JUDGED_BY, UNPROVED, IntakeSummary, Proof
from batches.queries import batches_of
from batches.readers import Reader
from batches.rework.versions import Versions, won_back
from batches.summaries import flagged_by, listed
from checks.rank import FLAG, UNKNOWN
from exports.selection import by_default
from rubrics.check_ids import CheckId
from rubrics.schema import Severity, Stage

# Stands for an empty value, since an empty parameter filters nothing.
NONE = "(none)"
VERDICTS = ("reject", "rework", IntakeSummary.PENDING, "keep")
SEVERITIES = (*get_args(Severity), "")
TIERS = list(product(VERDICTS, SEVERITIES))
DESCRIBED = ("task", "rig", "operator", "session", "pipeline")
Text = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]


# A misspelt field is refused, since it would widen a ruling to every episode.
class Filter(BaseModel, extra="forbid"):
    batch: UUID | None = None
    verdict: Literal["reject", "rework", "pending", "keep"] | None = None
    decided_by: Literal["gate", "panel", "expert", "import", "customer"] | None = None
    proof: Literal["proved", "unproved", "certificate", "release"] | None = Field(
        None, description="What bounds a panel's decision. No other decision matches."
    )
    reason: Text | None = None
    flagged: Text | None = Field(None, description="A reason that a flag suggests.")
    check: CheckId | None = Field(None, description="A check that flags it.")
    judged: Literal["any", "dropped"] | None = Field(
        None, description="An expert or a label file decides it, or does so and does not keep it."
    )
    tag: Text | None = None
    severity: Severity | None = None
    stage: Stage | None = None
    counted: Literal["decided", "lost", "unexplained", "won_back", "pending", "redone"] | None = (
        Field(
            None,
            description="Only the version by which the overview counts each recording, if it is "
            "decided, is not kept, is not kept and has no reason, is a pass that won time back, "
            "or is pending. `redone` gives the other versions.",
        )
    )
    among: Literal["measured", "decided", "dropped", "flagged", "clean", "exportable"] | None = (
        Field(
            None,
            description="`flagged` and `clean` go by the checks' rank. `exportable` gives what an "
            "export holds by default, which for a batch includes its fixes.",
        )
    )
    task: Text | None = None
    rig: Text | None = None
    operator: Text | None = None
    session: Text | None = None
    pipeline: Text | None = None
    claimed: Literal["yes", "no"] | None = Field(None, description="The dataset's own success.")
    q: Text | None = Field(None, description="Part of the episode's name.")

    @property
    def given(self) -> dict[str, str]:
        fields = self.model_dump(mode="json", include=set(Filter.model_fields))
        return {name: value for name, value in fields.items() if value}


def matching(reader: Reader, wanted: Filter) -> QuerySet[IntakeSummary]:
    return reader.project.summaries.filter(condition_of(reader, wanted), current=True)


def condition_of(reader: Reader, wanted: Filter) -> Q:
    given, conditions = wanted.given, []
    if wanted.among == "exportable":
        del given["among"]
        # An export of a batch also takes its fixes, which lie in other batches.
        batches = batches_of(reader.project)
        if batch := batches.filter(public_id=wanted.batch).first() if wanted.batch else None:
            del given["batch"]
        conditions.append(by_default(reader.project, batch) & ~reader.hidden)
    conditions += [_condition(name, value, reader) for name, value in given.items()]
    if wanted.counted:
        summaries = reader.project.summaries.filter(current=True)
        scope = summaries.filter(batch__public_id=wanted.batch) if wanted.batch else summaries
        redone = Q(pk__in=Versions(reader.project, scope).redone())
        conditions.append(redone if wanted.counted == "redone" else ~redone)
    return Q(*conditions)


def worst_first(reader: Reader, summaries: QuerySet[IntakeSummary]) -> QuerySet[IntakeSummary]:
    step = len(SEVERITIES)
    verdict = Case(*(When(verdict=name, then=n * step) for n, name in enumerate(VERDICTS)))
    severity = Case(*(When(severity=name, then=n) for n, name in enumerate(SEVERITIES)))
    as_pending = VERDICTS.index(IntakeSummary.PENDING) * step + SEVERITIES.index("")
    return summaries.annotate(
        tier=Case(When(reader.hidden, then=as_pending), default=verdict + severity),
        mildness=Coalesce(-F("badness"), Value(1.0)),
    ).order_by("tier", "mildness", "pk")


def _worst_first_among(verdict: str, alike: QuerySet[IntakeSummary]) -> QuerySet[IntakeSummary]:
    """As `worst_first`, with less to work out for each, among those shown with one verdict."""
    order = [F("badness").desc(nulls_last=True), F("pk").asc()]
    if verdict == IntakeSummary.PENDING:
        return alike.order_by(*order)
    # Most have no severity.
    mildest_first = reversed(list(enumerate(SEVERITIES)))
    severity = Case(*(When(severity=name, then=n) for n, name in mildest_first))
    return alike.order_by(severity.asc(), *order)


def ids_between(
    reader: Reader, wanted: Filter, start: int, stop: int, counts: Mapping[str, int]
) -> list[int]:
    """One page's ids. `counts` says how many match with each verdict.

    A database sorts all that it skips, so each verdict's are counted from their nearer end.
    """
    condition, found = condition_of(reader, wanted), list[int]()
    for verdict in VERDICTS:
        total = counts[verdict]
        first, last = max(start, 0), min(stop, total)
        start, stop = start - total, stop - total
        if first >= last:
            continue
        # The verdict is tested first, since that is quickest and leaves the fewest.
        alike = reader.project.summaries.filter(
            _condition("verdict", verdict, reader), condition, current=True
        )
        ids = _worst_first_among(verdict, alike).values_list("pk", flat=True)
        if first < total / 2:
            found += ids[first:last]
        else:
            found += list(ids.reverse()[total - last : total - first])[::-1]
    return found


def neighbours(reader: Reader, wanted: Filter, summary: IntakeSummary) -> list[str | None]:
    """The digests before and after where it would stand, even if it no longer matches."""
    itself = worst_first(reader, IntakeSummary.objects.filter(pk=summary.pk))
    tier, mildness = itself.values_list("tier", "mildness").get()  # type: ignore[misc]
    summaries, found = matching(reader, wanted), []
    verdict, severity = TIERS[tier]
    same_tier = Q(verdict=verdict, severity=severity) & ~reader.hidden
    if (verdict, severity) == (IntakeSummary.PENDING, ""):
        same_tier |= reader.hidden
    for side, other, order in (("lt", "gt", ("badness", "-pk")), ("gt", "lt", ("-badness", "pk"))):
        nearest = None
        # Nearly always it is of the same tier, where bare columns are far quicker to compare.
        if summary.badness is not None:
            close = summaries.filter(
                same_tier,
                Q((f"badness__{other}", summary.badness))
                | Q((f"pk__{side}", summary.pk), badness=summary.badness),
            )
            nearest = close.order_by(*order).values_list("pk", flat=True).first()
        if nearest is None:
            tiers = TIERS[tier:] if side == "gt" else TIERS[: tier + (summary.badness is None)]
            beyond = worst_first(reader, summaries.filter(_perhaps_in(tiers, reader))).filter(
                Q((f"tier__{side}", tier))
                | Q((f"mildness__{side}", mildness), tier=tier)
                | Q((f"pk__{side}", summary.pk), tier=tier, mildness=mildness)
            )
            ordered = beyond.reverse() if side == "lt" else beyond
            nearest = ordered.values_list("pk", flat=True).first()
        digests = IntakeSummary.objects.values_list("intake__episode__digest", flat=True)
        found.append(None if nearest is None else digests.filter(pk=nearest).first())
    return found


def _perhaps_in(tiers: list[tuple[str, str]], reader: Reader) -> Q:
    """It holds of all in these tiers, and is quicker to test than which tier one is in."""
    verdicts = sorted({verdict for verdict, _ in tiers})
    return Q(verdict__in=verdicts) | (reader.hidden if IntakeSummary.PENDING in verdicts else Q())


def _condition(name: str, value: str, reader: Reader) -> Q:
    hidden = reader.hidden
    match name:
        case "counted" if value == "redone":
            return Q()
        case "among":
            return _among(value, hidden)
        case "counted" if value != IntakeSummary.PENDING:
            return _counted(value, reader.project) & ~hidden
        case "batch":
            return Q(batch__public_id=value)
        case "q":
            return Q(name__icontains=value.strip())
        case "claimed":
            return Q(claimed=value == "yes")
        case "flagged":
            return Q(flagged__contains=listed([value]))
        case "check":
            return flagged_by(value)
        case "judged":
            judged = Q(decided_by__in=JUDGED_BY)
            return judged & ~Q(verdict="keep") if value == "dropped" else judged
        case "verdict" | "counted" if value == IntakeSummary.PENDING:
            return Q(verdict=value) | hidden
        case "proof" if value == "unproved":
            return UNPROVED & ~hidden
        case "proof" if value == "proved":
            return Q(proof__in=Proof.values) & ~hidden
        case "reason" | "tag":
            return Q((f"{name}s__contains", listed([value]))) & ~hidden
        case _ if name in DESCRIBED:
            return Q((name, "" if value == NONE else value))
    return Q((name, value)) & ~hidden


def _among(value: str, hidden: Q) -> Q:
    return {
        "measured": Q(badness__isnull=False),
        "decided": ~Q(verdict=IntakeSummary.PENDING) & ~hidden,
        "dropped": Q(verdict__in=("rework", "reject")) & ~hidden,
        "flagged": Q(badness__gte=FLAG),
        "clean": Q(badness__lt=UNKNOWN),
    }[value]


def _counted(value: str, project: Project) -> Q:
    lost = Q(verdict__in=("rework", "reject"))
    match value:
        case "lost":
            return lost
        case "unexplained":
            return lost & Q(stage="")
        case "won_back":
            return won_back(project)
    return ~Q(verdict=IntakeSummary.PENDING)
