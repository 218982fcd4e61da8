"""What leaves a project before its release, and after."""

import csv
import json

import pytest
from django.test import Client
from django.urls import reverse

from accounts.actions import OWNER, ensure_user, make_token
from accounts.models import Role
from audits.models import LotRecord
from audits.release.actions import stop
from audits.release.status import statement_of
from batches.models import IntakeSummary
from episodes.models import Episode
from exports import lists
from exports.folders import export_dataset, export_lists
from exports.quality import quality_report
from exports.selection import Filters, select, summaries_of
from exports.webhooks.events import announce
from inputs.errors import Conflict
from records.actions import append
from tests import daily
from tests.auditing import convict
from tests.delivering import proved_keeps, released, unproved
from tests.records.making import keepset, subject
from tests.web.test_export_proof import exported, verify
from tests.web.test_exports import rule


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def report_of(world, batch=None):
    return quality_report(world.project, summaries_of(world.project, batch), [])


def events(world, kind):
    announce(world.project)
    found = world.project.webhook_events.filter(type=kind).order_by("pk")
    return [json.loads(event.body)["data"] for event in found]


def test_unproved_keeps_stay_out_unless_asked_for_and_then_the_export_says_so(
    world, tmp_path, monkeypatch
):
    unproved(world)
    monkeypatch.setattr("keepset.cli.export.boot", lambda: None)
    batch = world.intake(world.later[-1]).batch.name
    refused = keepset("export", tmp_path / "none", "--batch", batch, "--include-pending")
    assert refused.exit_code == 2
    assert "kept by a panel but unproved: 6. A release would prove" in refused.stderr

    out = exported(tmp_path / "kept", "--batch", batch, "--include-unproved")
    entries = lines_of(out / "keepset/map.jsonl")
    assert [(one["decided_by"], one["proof"]) for one in entries] == [("panel", None)] * 6
    for name in ("report.html", "README.txt"):
        assert "nothing proves it: 6." in (out / "keepset" / name).read_text()
    report = (out / "keepset/report.html").read_text()
    assert "qualified panels, which claim nothing" in report
    assert "sealed gold" not in report
    said = verify(out).stdout
    assert "The export holds unproved Keeps of a panel: 6." in said
    assert "on a release: 0; on nothing: 6." in said


def test_the_page_the_api_and_the_list_count_unproved_keeps(world, tmp_path, monkeypatch):
    unproved(world)
    owner, project = world.client("owner", Role.CUSTOMER), world.project.public_id
    token = make_token("ci", actor=ensure_user("owner"))
    api = Client(headers={"Authorization": f"Bearer {token}"})

    def counts(**filters):
        found = api.get(reverse("api-selection", args=[project]), filters).json()
        return found["episodes"], found["unproved"], found["unproved_left_out"]

    assert (counts(), counts(unproved="true")) == ((23, 0, 16), (39, 16, 0))
    # What another filter leaves out is not said to wait for a release.
    assert counts(task="nothing") == (0, 0, 0)
    url = reverse("exports", args=[project])
    assert "Nothing proves 16 of the panel’s Keeps yet" in owner.get(url).text
    assert ">14 unproved, until <a" in owner.get(url).text
    assert "Nothing proves 16 of these Keeps" in owner.get(url, {"unproved": "on"}).text

    monkeypatch.setattr(lists, "lerobot_place", lambda one: (tmp_path, int(one.name[-3:])))
    export_lists(world.project, Filters(unproved=True), out := tmp_path / "list")
    [listed] = json.loads((out / "episodes.json").read_text())["datasets"]
    assert (len(listed["unproved"]), listed["proof"]) == (
        16,
        {"certificate": [32, 33], "release": []},
    )
    assert "holds unproved Keeps of a panel: 16." in verify(out).stdout


def test_an_unproved_version_displaces_no_proved_one(world):
    unproved(world)
    (proved, other), (first, second, third) = world.certified, world.later[:3]

    def made_from(original, *names):
        Episode.objects.filter(name__in=names).update(original=Episode.objects.get(name=original))

    def chosen(**filters):
        names = select(world.project, Filters(**filters)).summaries.values_list("name", flat=True)
        return set(names) & {proved, other, first, second, third}

    made_from(proved, first)
    made_from(second, third)
    assert chosen() == {proved, other}
    assert chosen(unproved=True) == {proved, other, third}
    # Once a proved part has replaced the original, its unproved fellow has nothing to wait for.
    made_from(proved, other)
    assert chosen() == {other}
    assert chosen(unproved=True) == {other, first, third}


def test_an_export_stops_if_a_keep_loses_its_proof_while_it_is_written(world, tmp_path):
    unproved(world)
    filters = Filters(batch=world.intake(world.certified[0]).batch.public_id)

    def lose_proof(step):
        if step.startswith("Adding"):
            IntakeSummary.objects.filter(name=world.certified[0]).update(proof="")

    with pytest.raises(Conflict, match="or proved while the export was written: 1"):
        export_dataset(world.project, filters, tmp_path / "kept", on_step=lose_proof)


def test_a_released_export_carries_its_release_which_verifies(world, tmp_path, monkeypatch):
    released(world)
    monkeypatch.setattr("keepset.cli.export.boot", lambda: None)
    statement, out = statement_of(world.release), exported(tmp_path / "kept")
    by_release = IntakeSummary.objects.filter(proof="release").count()

    said = verify(out).stdout
    assert f"follows from its evidence. It says:\n  {statement}" in said
    assert "whole delivery of 30, and the digest matches" in said
    assert f"a certificate: 2; on a release: {by_release}; on nothing: 0." in said
    with (out / "keepset/decisions.csv").open(newline="") as file:
        table = {row["episode"]: row for row in csv.DictReader(file)}
    one = proved_keeps()[0]
    assert list(table[one.episode.name].items())[-3:] == [
        ("batch", one.batch.name),
        ("digest", one.episode.digest),
        ("proof", "release"),
    ]
    proofs = {name: row["proof"] or None for name, row in table.items()}
    assert proofs[world.certified[0]] == "certificate"
    assert proofs == {r["episode"]: r["proof"] for r in lines_of(out / "keepset/decisions.jsonl")}
    entries = lines_of(out / "keepset/map.jsonl")
    assert len(entries) == 39
    assert all(entry["proof"] == proofs[entry["source"]["name"]] for entry in entries)
    report = (out / "keepset/report.html").read_text()
    assert "with failure Task not completed, at most 40% were kept" in report
    assert "Only " not in report.split("Release of 30 episodes")[1]
    [event] = events(world, "release.signed")
    assert (event["result"], event["statement"], event["episodes"]) == ("released", statement, 30)


def test_part_of_a_delivery_and_later_amendments_are_said_wherever_its_release_is(world, tmp_path):
    released(world)
    batch = world.intake(world.later[-1]).batch
    rule(world, world.later[0], "reject")
    out = tmp_path / "kept"
    notes = export_dataset(world.project, Filters(batch=batch.public_id), out).notes
    owner = world.client("owner", Role.CUSTOMER)
    page = owner.get(reverse("exports", args=[world.project.public_id]), {"batch": batch.public_id})
    for text in (" ".join(notes), (out / "keepset/report.html").read_text(), page.text):
        assert "Only 6 of its 20 kept episodes are here. The bound is on the whole delivery" in text
        assert "Its episodes recalled or decided again since: 1." in text
    assert "holds 6 of its 30 episodes" in verify(out).stdout

    convict(proved_keeps()[0].panel.seats.get())
    assert "Alarms on its panels since: 1." in report_of(world)
    export_dataset(world.project, Filters(batch=batch.public_id), again := tmp_path / "again")
    assert "Alarms on its panels since: 1." in verify(again).stdout


def test_a_release_that_is_stopped_early_is_reported_as_weaker(world, tmp_path):
    unproved(world)
    release = daily.begin_release(world)
    completed = {event["batch"] for event in events(world, "batch.completed")}
    assert completed == {str(world.intake(world.certified[0]).batch.public_id)}

    stop(release, actor=ensure_user(OWNER))
    world.settle()
    assert "It is the weaker statement" in report_of(world)
    assert [event["result"] for event in events(world, "release.signed")] == ["stopped_early"]
    assert [event["unproved"] for event in events(world, "batch.completed")] == [0, 0, 0]
    batch = world.intake(world.later[-1]).batch
    export_dataset(world.project, Filters(batch=batch.public_id), out := tmp_path / "kept")
    assert "The weaker release in record" in verify(out).stdout


def test_the_report_quotes_what_was_signed_of_a_lot(world):
    [name] = world.add("good", label="keep,")
    world.run()
    said = {"lot": 2, "result": "released", "statement": "At most 3% is critical."}
    record = append(project=world.project, kind="release", subjects=[subject("k")], predicate=said)
    LotRecord.objects.create(batch=world.intake(name).batch, record=record)
    assert f"lot 2, released (record {record.index}): At most 3% is critical." in report_of(world)
