"""The API and `keepset batch`."""

import json

import pytest
from click.testing import CliRunner

from accounts.models import Role
from keepset.cli import main
from tests.start.conftest import bearing, file

JSON = "application/json"


@pytest.fixture
def ours(lead):
    return f"/api/v1/projects/{lead.project.public_id}"


def test_an_upload_with_labels_is_followed_to_its_batch(lead, ours):
    api, labels = bearing("owner"), file("l.csv", f"episode,verdict\n{lead.names[0]},keep")
    form = {"files": lead.videos(), "labels": labels, "name": "Monday"}
    begun = api.post(f"{ours}/submissions/upload", form).json()
    assert (begun["state"], begun["batch"]) == ("importing", None)
    assert api.get(f"{ours}/submissions").json() == {"submissions": [begun]}
    lead.world.settle()
    batch = api.get(f"/api/v1/submissions/{begun['id']}").json()["batch"]
    assert [batch[key] for key in ("name", "measured", "keep", "pending")] == ["Monday", 3, 1, 2]
    assert api.get(f"{ours}/batches").json() == {"batches": [batch]}


def test_a_place_can_wait_to_be_confirmed_by_a_teammate(lead, ours):
    api, order = bearing("owner"), {"place": str(lead.world.data), "confirm": False}
    one = "/api/v1/submissions/" + api.post(f"{ours}/submissions/place", order, JSON).json()["id"]
    assert api.post(f"{one}/confirm", {}, JSON).status_code == 409
    lead.world.settle()
    lead.world.client("teammate", Role.CUSTOMER)
    assert bearing("teammate").post(f"{one}/confirm", {}, JSON).json()["state"] == "starting"
    assert api.post(f"{one}/discard").status_code == 409


def test_the_api_names_what_is_wrong(lead, ours):
    api, upload = bearing("owner"), f"{ours}/submissions/upload"
    for answer, cause in [
        (api.post(f"{ours}/submissions/place", {"place": str(lead.world.folder)}, JSON), "allowed"),
        (api.post(upload, {"files": [file(f"{n}.mp4", "0") for n in range(101)]}), "100 files"),
        (api.post(upload, {"files": lead.videos(), "confirm": "perhaps"}), "boolean"),
        (api.post(upload, {"files": lead.videos(), "name": "a\0"}), "NUL"),
    ]:
        assert answer.status_code == 400
        assert cause in answer.json()["errors"][0]["message"]
    assert api.post(upload, {}, JSON).status_code == 415


def test_the_command_submits_any_path_and_follows_it(lead, settings, monkeypatch):
    monkeypatch.setattr("keepset.cli.batch.boot", lambda: None)
    settings.KEEPSET_IMPORT_FOLDERS = []

    def batch(*arguments):
        return CliRunner().invoke(main, ["batch", *map(str, arguments), "--project", "cups"])

    assert (
        batch("submit", lead.world.data, "--name", "a\x1b[2J").stdout == "a\\x1b[2J: importing.\n"
    )
    assert "3 of 3 episodes measured" in batch("status", "--follow").stdout
    again = json.loads(batch("submit", lead.world.data, "--follow", "--json").stdout)
    assert json.loads(batch("status", "--json").stdout)["batches"] == [again["batch"]]
    failed = batch("submit", lead.world.data, "--reference", "nobody", "--follow")
    assert failed.exit_code == 2
    assert "no episode 'nobody'" in failed.stderr
