"""A team that works from the terminal, from its first label to a signed release."""

from audits.models import Audit, Release
from batches.models import UNPROVED, Decision
from reviews.models import Gold, Review
from tests import daily
from tests.labelling.conftest import truthfully


def test_mondays_labels_decide_tuesdays_episodes_and_a_release_proves_them(world, terminal):
    world.rubric = daily.RUBRIC
    world.enter()
    daily.record(world, good=45, bad=35)
    assert "Nothing needs a release" in terminal("release")

    printed, said = terminal.queue(), ""
    while "Qualified panel" not in said:
        said = terminal.label(truthfully(terminal.queue("--limit", 12)))
    assert "Panel decisions that are unproved" in said
    frozen = Gold.objects.count()
    assert frozen >= 40

    taken_over = [row for row in printed if world.decided(row["episode"]) == ("keep", "panel")]
    said = terminal.label(truthfully(taken_over[:2]))
    assert "no longer waited, which decide them but are no gold: 2." in said
    assert world.decided(taken_over[0]["episode"]) == ("keep", "import")

    daily.record(world, good=60, bad=20)
    assert "none to stop" in terminal("release", "--stop", code=2)
    assert "It would take about" in terminal("release", "--dry-run")
    assert not Release.objects.exists()

    assert "now, and about" in terminal("release", code=1)
    while waiting := terminal.queue():
        said = terminal.label(truthfully(waiting))
    signed = Release.objects.get().delivery.record.statement["predicate"]
    assert signed["result"] == "released"
    assert f"You may tell a buyer this:\n  {signed['statement']}\n" in said
    assert signed["statement"] in terminal("release")
    assert Release.objects.count() == 1

    assert not world.project.summaries.filter(UNPROVED).exists()
    assert world.project.summaries.filter(decided_by=Decision.By.PANEL).count() > 30
    answered = Review.objects.filter(outcome__source="import")
    assert set(answered.values_list("purpose", flat=True)) >= {"no_panel", "audit", "release"}
    assert Audit.objects.count() == answered.filter(purpose="audit").count()
    assert not Gold.objects.filter(episode__name=taken_over[0]["episode"]).exists()
