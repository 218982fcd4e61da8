from django.apps.registry import Apps
from django.db import migrations

NAMES = {
    "batches.tasks.admit": "intake.admit",
    "batches.tasks.advance": "intake.advance",
    "batches.tasks.follow": "episode.follow",
    "reports.erasing.tasks.clear": "episode.erase",
    "batches.tasks.advised": "batch.note_advice",
    "reports.rubric.tasks.rejudge": "batch.rejudge",
    "batches.submissions.tasks.import_dataset": "submission.import",
    "batches.submissions.tasks.draft_rubric": "submission.draft",
    "batches.submissions.tasks.start": "submission.start",
    "batches.rework.tasks.apply": "repair.apply",
    "batches.rework.tasks.apply_deleting": "repair.apply_deleting",
    "batches.rework.tasks.gather": "repair.gather",
    "batches.tasks.offer": "vote.offer",
    "evaluators.tasks.judge": "evaluator.judge",
    "evaluators.tasks.judge_next": "evaluator.judge_next",
    "judgments.tasks.seal": "answer.seal",
    "reviews.tasks.prepare": "review.prepare",
    "reviews.tasks.settle": "review.settle",
    "reviews.tasks.mark": "qualification.mark",
    "contests.tasks.advance": "round.advance",
    "contests.tasks.finish_run": "entry.score",
    "audits.tasks.count_replays": "replay.count",
    "audits.tasks.recall": "alarm.recall",
    "audits.tasks.recall_lot": "lot.recall",
    "reports.exports.tasks.make_export": "export.make",
    "reports.webhooks.tasks.deliver": "webhook.deliver",
}
COLUMNS = (("jobs.Job", "task"), ("judgments.Assignment", "then"), ("reviews.Review", "then"))


def rename(apps: Apps, names: dict[str, str]) -> None:
    for model, column in COLUMNS:
        rows = apps.get_model(model).objects
        for old, new in names.items():
            rows.filter(**{column: old}).update(**{column: new})


def shorten(apps: Apps, _: object) -> None:
    """Admitting an intake also writes the summary that an earlier migration left to a task."""
    rename(apps, NAMES | {"batches.tasks.note_line": "intake.admit"})


def lengthen(apps: Apps, _: object) -> None:
    rename(apps, {new: old for old, new in NAMES.items()})


class Migration(migrations.Migration):
    dependencies = [("batches", "0009_states"), ("jobs", "0002_leases")]
    operations = [
        migrations.RemoveField("intake", "shelved"),
        migrations.RunPython(shorten, lengthen),
    ]
