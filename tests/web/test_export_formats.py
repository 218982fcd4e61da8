"""HDF5 and Parquet, by command, page and API."""

import io
import zipfile

import h5py
import pyarrow.parquet as pq
from django.test import Client
from django.urls import reverse

from accounts.actions import ensure_user, make_token
from accounts.models import Role
from batches.facts import Facts
from batches.rework.actions import confirm
from batches.rework.fixes import Mask, Split, Trim
from checks.findings import Finding
from checks.models import Measured
from checks.queries import assessment_of
from episodes.formats import open_dataset
from episodes.formats.signals import read_signals
from exports.folders import export_dataset
from exports.selection import Filters
from exports.subtasks import accepted_subtasks
from exports.table import SCHEMA
from rubrics.answers import Answer, Failure
from tests.footage import write_lerobot
from tests.records.making import assert_refused, keepset
from tests.watchers.annotating import annotation
from tests.web.test_export_proof import exported, verify
from tests.web.test_export_voids import certified  # noqa: F401
from tests.web.test_exports import rule
from tests.world import EVIDENCE
from tests.writers.test_hdf5 import write_demos


def unpacked(world, client, folder):
    world.settle()
    export = world.project.exports.latest("pk")
    url = reverse("export-zip", args=[world.project.public_id, export.public_id])
    zipfile.ZipFile(io.BytesIO(client.get(url).getvalue())).extractall(folder)
    assert verify(folder).exit_code == 0
    return folder


def fixed(world, name, *fixes):
    """Fix the episode, and keep what comes of it."""
    repair = confirm(world.intake(name), fixes, actor=ensure_user("ada"))
    world.settle()
    for episode in repair.results.all():
        rule(world, episode.name)
    return repair.results.order_by("name")


def test_hdf5_holds_the_kept_demos_and_the_very_steps_of_a_split(world, tmp_path, monkeypatch):
    monkeypatch.setattr("keepset.cli.export.boot", lambda: None)
    world.run(write_demos(tmp_path / "robot/lift.hdf5", 3).parent)
    rule(world, "lift/demo_2")
    fixed(world, "lift/demo_0", Mask(start_s=0.2, end_s=0.4))
    parts = fixed(world, "lift/demo_1", Split(start_s=0.35, end_s=0.6))

    said = keepset("export", out := tmp_path / "kept", "--format", "hdf5").output
    assert "Wrote 3 episodes" in said
    assert "a fix that HDF5 cannot take: 1." in said
    assert verify(out).exit_code == 0
    with h5py.File(out / "lift.hdf5", "a") as file:
        scenes = [demo.attrs["model_file"] for demo in file["data"].values()]
        assert scenes == ["<scene-1/>", "<scene-1/>", "<scene-2/>"]
        for part, demo in zip(parts, file["data"].values(), strict=False):
            assert demo.attrs["keepset_digest"] == part.digest
            assert (read_signals(part.source)["actions"].values == demo["actions"]).all()
        file["data/demo_0/actions"][0] = 0
    assert_refused(verify(out), "'lift.hdf5' was changed")

    owner = world.client("owner", Role.CUSTOMER)
    owner.post(reverse("export-start", args=[world.project.public_id]), {"format": "hdf5"})
    assert (unpacked(world, owner, tmp_path / "zip") / "lift.hdf5").is_file()


def test_the_table_has_every_episode_and_no_pending_vote(world, tmp_path, monkeypatch):
    monkeypatch.setattr("keepset.cli.export.boot", lambda: None)
    monkeypatch.setattr("exports.table.ROWS_AT_ONCE", 2)
    dropped, pending, unmeasured = world.add("good", 3)
    world.run()
    failure = Failure(reason="task_not_completed", start_s=0.1, end_s=0.2)
    rule(world, dropped, "reject", failures=[failure])
    intake = world.intake(pending)
    vote = Answer(verdict="reject", failures=[failure], evidence=EVIDENCE).model_dump()
    intake.episode.judgments.create(
        rubric=intake.rubric, source="evaluator", verdict="reject", content=vote
    )
    finding = Finding(check="idle", level="note", message="m", expected="e", remedy="r", value=2)
    measured = intake.episode.measured
    measured.assessment["findings"].append(finding.model_dump(mode="json"))
    measured.save()
    Measured.objects.filter(episode__name=unmeasured).delete()

    table = pq.read_table(exported(tmp_path / "t", "--format", "parquet") / "episodes.parquet")
    first, second, third = table.to_pylist()
    assert (first["verdict"], first["failures"]) == ("reject", [failure.model_dump()])
    assert first["record"] == world.intake(dropped).decision.record.index
    assert (second["verdict"], second["failures"], second["reasons"]) == ("pending", [], [])
    assert EVIDENCE not in str(second)
    assert finding.model_dump(mode="json") in second["findings"]
    summary = assessment_of(intake.episode, intake.rubric.definition).summary
    assert summary
    assert dict(second["measurements"]) == summary
    assert (third["episode"], third["findings"]) == (unmeasured, None)
    assert set(SCHEMA.field("findings").type.value_type.names) == set(Finding.model_fields)

    owner, project = world.client("owner", Role.CUSTOMER), world.project.public_id
    assert 'value="parquet"' in owner.get(reverse("exports", args=[project])).text
    owner.post(reverse("export-start", args=[project]), {"format": "parquet", "batch": ""})
    assert pq.read_table(unpacked(world, owner, tmp_path / "page") / "episodes.parquet") == table

    api = Client(
        headers={"Authorization": f"Bearer {make_token('ci', actor=ensure_user('owner'))}"}
    )
    url = reverse("api-export-start", args=[project])
    order = {"format": "parquet", "filters": {"task": "good"}}
    assert "covers every episode" in api.post(url, order, "application/json").text
    assert api.post(url, {"format": "parquet"}, "application/json").json()["episodes"] == 3
    assert pq.read_table(unpacked(world, owner, tmp_path / "api") / "episodes.parquet") == table


def annotate(judgment, action, **fields):
    phase = {"hand": "only", "action": action, "object": "cup", "effect": "advancing"}
    phases = [phase | {"start_s": 0.5, "end_s": 2, "progress": 50}]
    content = annotation(phases=phases).model_dump(mode="json")
    return judgment.annotations.create(content=content, **fields)


def advice(intake):
    content = Answer(verdict="keep").model_dump()
    return intake.episode.judgments.create(
        rubric=intake.rubric, source="evaluator", verdict="keep", content=content
    )


def test_a_corrected_annotation_goes_out_as_subtasks_and_follows_a_trim(world, tmp_path):
    world.run(write_lerobot(tmp_path / "robot", 3))
    names = list(world.project.episodes.order_by("name").values_list("name", flat=True))
    drafts = [annotate(advice(world.intake(name)), "guess") for name in names]
    for draft in drafts[1:]:
        annotate(draft.judgment, "lift", supersedes=draft, corrected_by=ensure_user("ada"))
    rule(world, names[0])
    fixed(world, names[2], Trim(start_s=1))

    export_dataset(world.project, Filters(pending=True), tmp_path / "kept")
    said = [
        (episode.metadata["keepset_verdict"], one.start_s, one.end_s, one.text)
        for episode in open_dataset(tmp_path / "kept").episodes
        for one in episode.captions
    ]
    assert said == [("keep", 0, 1, "lift cup")]


def test_of_models_annotations_only_a_deciding_seats_is_accepted(certified):  # noqa: F811
    intake = certified.intake(certified.live)
    annotate(advice(intake), "guess")
    assert accepted_subtasks(intake) == ()
    annotate(Facts(intake).votes[0], "lift")
    assert [one.text for one in accepted_subtasks(intake)] == ["lift cup"]
