import hmac
from math import log1p
from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Q, Subquery
from django.utils import timezone

BY_PANEL = Q(decision__decided_by="panel")
PURPOSES = (("batches.Intake", "sent_for"), ("reviews.Review", "purpose"))


def set_clocks(apps: Any, _: object) -> None:
    """Each clock comes from the draw that picked its episode's fresh audit, or did not."""
    intakes = apps.get_model("batches.Intake")
    for batch in apps.get_model("batches.Batch").objects.select_related("rubric__project"):
        rate = batch.rubric.content.get("audits", {}).get("fresh_rate", 0.05)
        batch.fresh_level = -log1p(-rate) if rate < 1 else 40
        batch.save(update_fields=["fresh_level"])
        key, rows = batch.rubric.project.draw_key.encode(), []
        for pk, digest in batch.intakes.values_list("pk", "episode__digest"):
            drawn = hmac.new(key, f"audit\n{digest}".encode(), "sha256").hexdigest()
            rows.append(intakes(pk=pk, clock=-log1p(-int(drawn[:13], 16) / (1 << 52))))
        intakes.objects.bulk_update(rows, ["clock"], batch_size=200)


def note_proofs(apps: Any, _: object) -> None:
    """Every panel so far was certified. Advancing an undecided episode counts its votes again."""
    intakes = apps.get_model("batches.Intake").objects
    decisions = apps.get_model("batches.Decision").objects
    intakes.filter(Q(panel__lacks_sessions=False) | BY_PANEL).update(certified=True)
    intakes.filter(voted_keep=False, decision__isnull=False).update(panel_verdict="")
    intakes.filter(voted_keep=True).update(panel_verdict="keep")
    verdict = decisions.filter(pk=OuterRef("decision")).values("verdict")
    intakes.filter(BY_PANEL).update(panel_verdict=Subquery(verdict))
    summaries = apps.get_model("batches.IntakeSummary").objects
    summaries.filter(decided_by="panel").update(proof="certificate")


def end_spot_checks(apps: Any, _: object) -> None:
    """Their records stay. Samples stay with experts, who also get what a failed lot still keeps."""
    jobs = apps.get_model("jobs.Job").objects
    jobs.filter(task="lot.recall").delete()
    for check in apps.get_model("audits.SpotCheck").objects.select_related("batch__rubric"):
        for record in filter(None, (check.failure_id, check.release_id)):
            apps.get_model("audits.LotRecord").objects.create(batch=check.batch, record_id=record)
        if check.state == "failed":
            kept = check.batch.intakes.filter(BY_PANEL, lot=check.lot, decision__verdict="keep")
            summaries = apps.get_model("batches.IntakeSummary").objects
            summaries.filter(pk__in=kept.values("pk")).update(proof="")
            due = {"project": check.batch.rubric.project_id, "due_at": timezone.now()}
            for pk in list(kept.values_list("pk", flat=True)):
                jobs.create(task="intake.advance", subject=pk, queue="decide", **due)
            kept.update(sent_for="recall", certified=False)
    for model, column in PURPOSES:
        apps.get_model(model).objects.filter(**{column: "spot_check"}).update(**{column: "release"})


def name_spot_checks(apps: Any, _: object) -> None:
    for model, column in PURPOSES:
        apps.get_model(model).objects.filter(**{column: "release"}).update(**{column: "spot_check"})


def make_shortlists(apps: Any, _: object) -> None:
    """From the evaluators of each project's last round.

    Sealed gold may have been saved for a contest, so it stays shut until the customer says.
    """
    for project in apps.get_model("accounts.Project").objects.all():
        entries = apps.get_model("contests.Candidate").objects.filter(
            version__project=project, withdrawn=False
        )
        last = entries.filter(round__in=entries.order_by("-round_id").values("round")[:1])
        fields = last.exclude(version__kind="builder-run").order_by("pk")
        evaluators = [
            {**(setup or settings), "name": name}
            for setup, settings, name in fields.values_list(
                "version__setup", "version__settings", "version__name"
            )
        ]
        apps.get_model("batches.Shortlist").objects.create(
            project=project,
            evaluators=evaluators or None,
            saves_sealed=project.placements.filter(pool="sealed").exists(),
        )


def drop_shortlists(apps: Any, _: object) -> None:
    apps.get_model("batches.Shortlist").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [
        ("audits", "0002_releases"),
        ("contests", "0004_qualifying"),
        ("reviews", "0007_random_gold"),
    ]

    operations = [
        migrations.RunPython(set_clocks, migrations.RunPython.noop),
        migrations.RunPython(note_proofs, migrations.RunPython.noop),
        migrations.RunPython(end_spot_checks, name_spot_checks),
        migrations.RunPython(make_shortlists, drop_shortlists),
    ]
