"""Erasing during a qualifying round, and during a release."""

from accounts.actions import OWNER, ensure_user
from audits.models import Release
from batches.models import Intake
from contests import qualifying
from contests.models import Round
from operations.erasing import footage, people
from tests import daily
from tests.delivering import unproved
from tests.integrity.erasing import assert_sound


def test_an_erasure_cancels_a_qualifying_round_but_lets_a_release_be_signed(world):
    unproved(world)
    last = Round.objects.filter(qualifying=True).latest("pk")
    weights = {row.gold: row.weight for row in last.gold.all()}
    held = qualifying.open_qualifying(list(last.versions.all()), weights, rubric=last.rubric)
    footage.clear(footage.erase(world.project, {next(iter(weights)).episode_id}))
    world.settle()

    held.refresh_from_db()
    assert held.state == "cancelled"
    assert not Round.objects.filter(record=None).exists()

    daily.begin_release(world)
    sample = Intake.objects.filter(sent_for="release").earliest("pk")
    unreached = Intake.objects.filter(delivery__isnull=False, decision__decided_by="panel")
    footage.erase(world.project, {sample.episode_id, unreached.latest("clock").episode_id})
    owner = ensure_user(OWNER)
    world.project.memberships.filter(user=owner).delete()
    assert len(people.erase(owner)) == 1
    world.settle()
    while daily.label(world):
        pass

    signed = Release.objects.get().delivery.record.statement["predicate"]
    assert signed["begun_by"] == str(owner.public_id)
    assert signed["delivery"]["unchecked"] >= 1
    said = assert_sound(world)
    assert "whole delivery of 30, and the digest matches" in said
    assert "on nothing: 0." in said
