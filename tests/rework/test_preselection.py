"""No fix that deletes frames is applied unless a person ticks it."""

import json
import re

import pytest

from accounts.models import Role
from batches.models import Repair
from tests.records.making import keepset
from tests.rework.test_applying import rule, url


@pytest.fixture
def owner(world):
    world.cut, world.masked = world.add("good", 2)
    world.run()
    rule(world, world.cut, fix="trim", start_s=0.6)
    rule(world, world.masked, fix="mask", start_s=0.3, end_s=0.5)
    return world.client("owner", Role.CUSTOMER)


def ticked(page):
    return re.findall(r'type="checkbox" name="([^"]+)"(?: value="([^"]+)")? checked', page.text)


def applied(world):
    world.settle()
    return {
        one.intake.episode.name: [fix["kind"] for fix in one.fixes] for one in Repair.objects.all()
    }


def test_a_trim_is_offered_everywhere_and_chosen_nowhere(world, owner, monkeypatch):
    monkeypatch.setattr("keepset.cli.rework.boot", lambda: None)
    cut, masked = (world.intake(name).episode.digest for name in (world.cut, world.masked))

    listing = owner.get(url(world, "rework"))
    assert "Keep 0.00 s to 0.60 s" in listing.text
    assert ticked(listing) == [("episode", masked)]
    assert "0-ticked" not in dict(ticked(owner.get(url(world, "fix", cut))))
    printed = keepset("rework", "--project", world.project.name, "--format", "jsonl").stdout
    item = json.loads(printed.splitlines()[0])
    assert (item["proposed"], [fix["kind"] for fix in item["deleting"]]) == ([], ["trim"])

    owner.post(url(world, "rework-confirm"), {"all": "", "deleting": cut})
    assert applied(world) == {world.masked: ["mask"]}


@pytest.mark.parametrize("everything", [False, True])
def test_a_trim_that_a_person_ticks_is_applied(world, owner, everything):
    cut, masked = (world.intake(name).episode.digest for name in (world.cut, world.masked))
    form = {"all": "", "all_deleting": "on"} if everything else {"episode": masked, "deleting": cut}
    owner.post(url(world, "rework-confirm"), form)
    assert applied(world) == {world.cut: ["trim"], world.masked: ["mask"]}
