import csv
import json
from pathlib import Path

from django.core import serializers
from django.urls import reverse

from batches.models import Batch
from batches.submissions.models import Submission
from episodes.models import Episode
from tests.editing import write_robot
from tests.hub.stand_in import TOKEN
from tests.records.making import keepset
from tests.start.conftest import bearing


def done(*words):
    result = keepset(*words)
    assert result.exit_code == 0, result.output
    assert TOKEN not in result.output
    return result.output


def test_check_then_two_days_then_export_and_erase(hub, world, settings, monkeypatch, tmp_path):
    monkeypatch.setenv("KEEPSET_HOME", str(settings.KEEPSET_HOME))
    hub.access = "gated"
    first = hub.commit(write_robot(tmp_path / "theirs", [1, 2], "v2.1"))
    assert len(json.loads(keepset("check", "lab/cups", "--json").stdout)["episodes"]) == 2
    Path("labels.csv").write_text("episode,verdict\n0,reject\n1,keep\n")
    said = done("run", "lab/cups", "--gold", "labels.csv")
    assert f"commit {first}" in said
    assert "Files downloaded: 0 of" in said
    assert not list((tmp_path / "cache").rglob("*.mp4"))

    second = hub.commit(write_robot(tmp_path / "theirs", [2, 3], "v2.1"))
    done("run", "hf://datasets/lab/cups@main")
    assert [Path(path).name for path, _ in hub.sent if "videos" in path] == ["episode_000001.mp4"]
    assert list(Batch.objects.order_by("pk").values_list("rubric__project__name", "name")) == [
        ("lab/cups", f"cups@{commit[:12]}") for commit in (first, second)
    ]
    rows = csv.DictReader(Path("keepset-out/decisions.csv").read_text().splitlines())
    assert {row["episode"]: row["verdict"] for row in rows} == {
        "episode_000000": "keep",
        "episode_000001": "pending",
    }
    copy = Path(Episode.objects.latest("pk").root)
    done("verify", "keepset-out/bundle.zip", "--key", "keepset-out/public.pem", "--data", copy)
    done("export", "kept", "--project", "lab/cups")
    assert len(list(Path("kept").rglob("*.mp4"))) == 1
    done("erase", "footage", "--project", "lab/cups", "--yes", Episode.objects.latest("pk").digest)
    assert [one.name for one in copy.parent.rglob("*.mp4")] == ["episode_000000.mp4"]


def test_a_server_fetches_only_what_is_allowed_and_lends_no_token(hub, lead, stored, settings):
    commit = hub.commit(lead.world.data)
    assert "has not allowed the Hub" in lead.refusal(place="hf://datasets/lab/cups")
    settings.KEEPSET_IMPORT_HUB = ["la", "lab/cup"]
    assert "hf://datasets/lab/cup." in lead.refusal(place="lab/cups")
    assert hub.tokens == []

    settings.KEEPSET_IMPORT_HUB, hub.access = ["Lab"], "private"
    assert "or it is private" in lead.add(place="lab/cups").error
    settings.KEEPSET_IMPORT_HUB, settings.KEEPSET_HUB_TOKEN = [], TOKEN
    assert "has not allowed the Hub" in lead.act("retry").error
    assert hub.tokens == [""]

    settings.KEEPSET_IMPORT_HUB = ["*"]
    assert (lead.act("retry").total, len(stored())) == (3, 3)
    assert commit in lead.client.get(lead.page).text
    lead.act("discard")
    assert stored() == []

    url = reverse("api-submit-place", args=[lead.project.public_id])
    bearing("owner").post(url, {"place": "lab/cups@main"}, content_type="application/json")
    lead.world.settle()
    assert Submission.objects.get().batch.name == f"cups@{commit[:12]}"
    assert TOKEN not in serializers.serialize("json", Submission.objects.all())
