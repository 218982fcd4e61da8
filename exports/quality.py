"""The quality report: one file for whoever buys the data. It names no person."""

import hashlib
from collections import Counter, defaultdict
from typing import Any

from django.db.models import Count, QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from accounts.models import Project
from audits.models import Audit, Release
from audits.queries import WHOLE_PANEL, gate_misses, misses
from audits.release.status import statement_of
from batches.models import Batch, Decision, Intake, IntakeSummary
from batches.summaries import names_in
from batches.totals import Totals
from contests.certifying import BUILDER_RUN_CAVEAT
from contests.models import Panel
from contests.queries import members_of
from contests.statistics.pools import GOLD_KEEPS
from contests.validity import Void, void_of
from exports.wording import about_seats, confidence_of, titled
from judgments.models import Source
from records.keys import public_pem
from records.voids import about_void
from reviews.models import Review
from rubrics.models import RubricVersion

DECIDERS = {
    "gate": "Hard gates on measurements",
    "panel": "A certified panel of evaluators",
    "expert": "Experts",
    "import": "Labels that the customer imported",
    IntakeSummary.CUSTOMER: "The customer's own rulings",
}


def batches_in(summaries: QuerySet[IntakeSummary]) -> list[Batch]:
    return list(Batch.objects.filter(pk__in=summaries.values("batch").distinct()).order_by("pk"))


def about_releases(batches: list[Batch]) -> list[str]:
    delivered = Intake.objects.filter(batch__in=batches).values("delivery")
    signed = Release.objects.filter(delivery__in=delivered).exclude(delivery__record=None)
    return [statement_of(release) for release in signed.order_by("pk")]


def about_proof(batches: list[Batch]) -> list[str]:
    """Whether each batch is released, and which of their certificates are void."""
    voids = _voids(batches).items()
    return [*about_releases(batches), *(_about(panel, void) for panel, void in voids)]


def _voids(batches: list[Batch]) -> dict[Panel, Void]:
    judged = Intake.objects.filter(batch__in=batches).values("panel").distinct()
    panels = Panel.objects.filter(pk__in=judged).order_by("pk")
    return {panel: void for panel in panels if (void := void_of(panel))}


def _about(panel: Panel, void: Void) -> str:
    assert panel.round.record is not None
    return about_void(panel.round.record.index, void.why, claim_holds=void.claim_holds)


def quality_report(
    project: Project, summaries: QuerySet[IntakeSummary], contents: list[str]
) -> str:
    """`contents` says what an export holds of these episodes, if the report goes with one."""
    batches = batches_in(summaries)
    intakes = Intake.objects.filter(pk__in=summaries.values("pk"))
    decided = intakes.filter(decision__decided_by=Decision.By.PANEL)
    panels = Panel.objects.filter(pk__in=decided.values("panel").distinct()).order_by("pk")
    voids = _voids(batches)
    rubrics = RubricVersion.objects.filter(pk__in={batch.rubric_id for batch in batches})
    context = {
        "project": project,
        "made_at": timezone.now(),
        "contents": contents,
        "rubrics": rubrics.order_by("number"),
        **_counts(summaries),
        **_headline(project, summaries),
        **_corrections(project, summaries),
        "certificates": [
            _certificate(panel)
            for panel in panels
            if panel.certificate and (panel not in voids or voids[panel].claim_holds)
        ],
        "voids": [_about(panel, void) for panel, void in voids.items()],
        "releases": about_releases(batches),
        "audited": Audit.objects.filter(intake__batch__in=batches).count(),
        "gates": gate_misses(batches),
        "recalled": Decision.objects.filter(
            intake__batch__in=batches, recall__isnull=False
        ).count(),
        "key_sha256": hashlib.sha256(public_pem()).hexdigest(),
    }
    return render_to_string("exports/quality.html", context)


def _headline(project: Project, summaries: QuerySet[IntakeSummary]) -> dict[str, Any]:
    redone = Totals.of_redone(project, summaries)
    recorded = Totals.of(summaries).without(redone)
    fixed = Intake.objects.filter(episode__made_by__project=project).values("pk")
    return {
        "recorded": recorded,
        "kept_minutes": recorded.kept_s / 60,
        "redone": redone,
        "redone_minutes": redone.kept_s / 60,
        "fixed": summaries.filter(pk__in=fixed, verdict="keep").count(),
    }


def _counts(summaries: QuerySet[IntakeSummary]) -> dict[str, Any]:
    by: dict[str, Counter[str]] = defaultdict(Counter)
    reasons: dict[str, Counter[str]] = defaultdict(Counter)
    verdicts: Counter[str] = Counter()
    groups = summaries.values_list("verdict", "decided_by", "reasons")
    for verdict, who, named, count in groups.annotate(Count("pk")):
        verdicts[verdict] += count
        by[who][verdict] += count
        for reason in names_in(named):
            reasons[titled(reason)][verdict] += count
    commonest = sorted(reasons.items(), key=lambda item: -item[1].total())
    return {
        "kept": verdicts["keep"],
        "deciders": [(label, by[who]) for who, label in DECIDERS.items() if who in by],
        "reasons": commonest,
        "panel_kept": by["panel"]["keep"],
        "ruled": by[IntakeSummary.CUSTOMER].total(),
        "ruled_kept": by[IntakeSummary.CUSTOMER]["keep"],
    }


def _corrections(project: Project, summaries: QuerySet[IntakeSummary]) -> dict[str, int]:
    """These are signed as an expert's decisions, though the customer made them in the open."""
    made = Review.objects.filter(rubric__project=project, purpose=Review.Purpose.CORRECTION)
    following = Intake.objects.filter(decision__judgment__in=made.values("outcome"))
    corrected = summaries.filter(pk__in=following.values("pk"), decided_by=Decision.By.EXPERT)
    return {
        "corrected": corrected.count(),
        "corrected_kept": corrected.filter(verdict="keep").count(),
    }


def _certificate(panel: Panel) -> dict[str, Any]:
    contest, members = panel.round, members_of(panel)
    ceilings = contest.rubric.definition.ceilings
    origins: Counter[str] = Counter()
    gold = contest.gold.values_list("gold__judgment__source", "gold__source")
    for kind, source, count in gold.annotate(Count("pk")):
        origins[gold_origin(kind, source)] += count
    return {
        "contest": contest,
        "proved": panel.certificate,
        "ceilings": ceilings,
        "confidence": confidence_of(panel),
        "members": [version.name for version in members],
        "gold": origins.most_common(),
        "caveat": BUILDER_RUN_CAVEAT if any(one.builder_run for one in members) else "",
        "changes": about_seats(panel),
        "audits": [
            (None if name == GOLD_KEEPS else name, count)
            for (judge, name), count in sorted(misses(panel).items())
            if judge == WHOLE_PANEL
        ],
    }


def gold_origin(kind: str, source: str) -> str:
    """A file's name is all that tells who labelled it. It is not shown: it may name a person."""
    if kind != Source.IMPORT:
        return "labelled by the project's experts"
    if "simulator" in source.casefold():
        return "simulator-labelled"
    return "imported by the customer, and taken as a random draw on their word"
