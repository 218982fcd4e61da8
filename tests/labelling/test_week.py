"""A team that works from the terminal, from its first label to a signed release."""

import json

import pytest

from audits.models import Audit, Release
from batches.models import UNPROVED, Decision
from reviews.models import Gold, Review
from tests import daily
from tests.labelling.conftest import Terminal, truthfully
from tests.labelling.test_api import Api
from tests.snapshots import remembered


@remembered
def two_days(world):
    """Monday is labelled from the terminal until a panel takes over. Returns its first queue."""
    terminal, world.rubric = Terminal(world), daily.RUBRIC
    world.enter()
    daily.record(world, good=28, bad=28)
    printed, said = terminal.queue(), ""
    while "Qualified panel" not in said:
        said = terminal.label(truthfully(terminal.queue("--limit", 24)))
    assert "`keepset release` proves them" in said
    daily.record(world, good=40, bad=24)
    return printed


@pytest.fixture
def printed(world, terminal):
    return two_days(world)


def test_mondays_labels_decide_tuesdays_episodes_and_a_release_proves_them(
    world, terminal, printed
):
    late = next(row for row in printed if (world.decided(row["episode"]) or "--")[1] == "panel")
    said = terminal.label(truthfully([late]))
    assert "no longer waited, which decide them but are no gold: 1." in said
    assert world.decided(late["episode"])[1] == "import"

    assert "none to stop" in terminal("release", "--stop", code=2)
    assert "It would take about" in terminal("release", "--dry-run")
    assert not Release.objects.exists()

    owed = terminal("release", code=1)
    assert f"needs {len(terminal.queue())} labels now, and about" in owed
    while waiting := terminal.queue():
        said = terminal.label(truthfully(waiting))
    signed = Release.objects.get().delivery.record.statement["predicate"]
    assert signed["result"] == "released"
    assert f"You may tell a buyer this:\n  {signed['statement']}\n" in said
    assert signed["statement"] in terminal("release")
    assert Release.objects.count() == 1

    assert not world.project.summaries.filter(UNPROVED).exists()
    assert world.project.summaries.filter(decided_by=Decision.By.PANEL).count() > 15
    answered = Review.objects.filter(outcome__source="import")
    assert set(answered.values_list("purpose", flat=True)) >= {"no_panel", "audit", "release"}
    assert Audit.objects.count() == answered.filter(purpose="audit").count()
    assert not Gold.objects.filter(episode__digest=late["digest"]).exists()


def test_a_release_that_is_stopped_signs_the_weaker_statement(world, terminal, printed):
    api = Api(world.project)
    [outlook] = api.get("releases")["outlook"]
    [begun] = api.post("release-begin")["releases"]
    assert (begun["state"], begun["episodes"]) == ("under_way", outlook["episodes"])
    world.settle()
    # A reason that is new makes a rubric version in mid-release.
    world.project.rubrics.update(inferred=True)
    while not (status := api.get("release", begun["id"]))["streams"]:
        rows = truthfully(terminal.queue())
        terminal.label([rows[0] | {"severity": "low", "reason": "dusty"}, *rows])
    assert world.project.rubrics.count() == 2
    assert status["labels_expected"] >= status["labels_owed"] == len(terminal.queue()) > 0
    assert not any(word in json.dumps(status) for word in ("clock", "time", "purpose"))

    offered = terminal("release", "--dry-run").splitlines()[-1].strip()
    said = terminal("release", "--stop")
    assert f"only the weaker statement:\n  {offered}" in said
    stopped = api.post("release-stop", begun["id"])
    assert (stopped["state"], stopped["weaker"]) == ("signed", True)
    assert stopped["statement"].startswith(offered)
    assert terminal.queue() == []
