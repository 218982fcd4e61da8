from django.apps.registry import Apps
from django.db import migrations


def owe_lines(apps: Apps, _: object) -> None:
    """A line is derived by today's code, which a migration may not import. So a task makes it."""
    job = apps.get_model("jobs", "Job")
    intakes = apps.get_model("batches", "Intake").objects.values_list("pk", "rubric__project")
    job.objects.bulk_create(
        (
            job(task="batches.tasks.note_line", subject=intake, project=project, queue="decide")
            for intake, project in intakes.iterator()
        ),
        batch_size=500,
    )


class Migration(migrations.Migration):
    dependencies = [("batches", "0002_steering"), ("jobs", "0001_initial")]
    operations = [migrations.RunPython(owe_lines, migrations.RunPython.noop)]
