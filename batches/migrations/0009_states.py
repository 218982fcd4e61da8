from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import CharField, Exists, OuterRef, Q

STATES = ("unmeasured", "waiting", "voting", "in_review", "decided", "shelved", "replaced")
CHOICES = [(state, state.replace("_", " ").title()) for state in STATES]


def name_states(apps: Apps, _: object) -> None:
    """Give each intake the state that its columns and its open work implied. Later ones win."""
    intakes = apps.get_model("batches", "Intake").objects
    votes = apps.get_model("judgments", "Assignment").objects.filter(
        then="batches.tasks.advance", subject=OuterRef("pk"), state__in=["open", "paused", "held"]
    )
    reviews = apps.get_model("reviews", "Review").objects.filter(
        episode=OuterRef("episode"),
        rubric__standard=OuterRef("rubric__standard"),
        outcome=None,
        withdrawn=False,
    )
    measured = ~Q(gates="unmeasured")
    for state, condition in (
        ("waiting", measured),
        ("in_review", measured & Exists(reviews)),
        ("voting", measured & Exists(votes)),
        ("decided", Q(decision__isnull=False)),
        ("replaced", Q(episode__replaced=True)),
        ("shelved", Q(shelved=True)),
    ):
        intakes.filter(condition).update(state=state)


def mark_shelved(apps: Apps, _: object) -> None:
    intakes: Any = apps.get_model("batches", "Intake").objects
    intakes.filter(state="shelved").update(shelved=True)


class Migration(migrations.Migration):
    dependencies = [
        ("batches", "0008_restated_decisions"),
        ("judgments", "0005_page_indexes"),
        ("reviews", "0003_page_indexes"),
    ]
    operations = [
        migrations.AddField(
            "intake", "state", CharField(choices=CHOICES, default="unmeasured", max_length=10)
        ),
        migrations.RunPython(name_states, mark_shelved),
    ]
