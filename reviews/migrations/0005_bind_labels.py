import hashlib
from typing import Any

import rfc8785
from django.apps.registry import Apps
from django.db import migrations


def bind_labels(apps: Apps, _: object) -> None:
    """Each label that was imported belongs to the episode that it was imported for."""
    label_row = apps.get_model("reviews", "LabelRow")
    labels = apps.get_model("judgments", "Judgment").objects.filter(source="import").order_by("pk")
    rows: dict[tuple[int, str], Any] = {}
    for episode, name, root, file, answer in labels.values_list(
        "episode", "episode__name", "episode__root", "judge", "content"
    ).iterator():
        reasons = sorted({failure["reason"].lower() for failure in answer.get("failures", ())})
        said = hashlib.sha256(rfc8785.dumps([answer["verdict"], reasons])).hexdigest()
        # The latest comes last.
        rows.pop((episode, said), None)
        rows[episode, said] = label_row(
            episode_id=episode, name=name, root=root, said=said, file=file
        )
    label_row.objects.bulk_create(rows.values(), batch_size=500)


class Migration(migrations.Migration):
    dependencies = [("reviews", "0004_label_rows"), ("judgments", "0005_page_indexes")]
    operations = [migrations.RunPython(bind_labels, migrations.RunPython.noop)]
