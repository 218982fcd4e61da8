"""Entries whose builder, version or server changes while the contest is on."""

from accounts.actions import grant
from accounts.models import Role
from contests.actions import cancel_contest
from contests.models import Candidate
from judgments.models import Assignment, Judgment
from reviews.models import Gold
from tests.building import Builder, close, code_of, hold_contest


def upgrade_checks(monkeypatch):
    monkeypatch.setattr("evaluators.queries.view_version", lambda: "upgraded")


def test_an_upgrade_that_outdates_a_version_costs_no_attempt(world, small, monkeypatch):
    builder = Builder(world)
    entry = builder.enter(small).json()
    builder.digest = builder.register("second").json()["digest"]
    upgrade_checks(monkeypatch)
    assert code_of(builder.enter(small))[1] == "version_outdated"

    Assignment.objects.update(deadline=small.created_at)
    world.settle()
    assert builder.get(f"entries/{entry['id']}").json()["state"] == "void"
    assert builder.get(f"contests/{small.public_id}").json()["attempts_left"] == 2


def test_claiming_an_older_versions_code_does_not_make_a_version_older(world, small):
    cancel_contest(small)
    early, late = Builder(world, "early"), Builder(world, "late")
    contest = hold_contest(world, admits_new_versions=False)
    late.digest = late.register("early").json()["digest"]
    assert code_of(late.enter(contest))[1] == "version_too_new"
    assert early.enter(contest).status_code == 200


def test_someone_who_labelled_as_an_expert_cannot_enter_after_losing_the_role(world, small):
    builder, said = Builder(world), Judgment.objects.first()
    said.pk, said.source, said.judge = None, "expert", str(builder.user.public_id)
    said.save()
    assert code_of(builder.enter(small))[1] == "has_seen_gold"


def test_sealed_gold_goes_to_no_entry_that_could_not_be_made_now(arena, contest, monkeypatch):
    removed, expert, outdated, sound = (Builder(arena, name) for name in "abcd")
    for builder in (removed, expert, sound):
        builder.digest = builder.register("eyes", reads_measurements=False).json()["digest"]
    for builder in (removed, expert, outdated, sound):
        builder.compete(contest)
    arena.project.memberships.filter(user=removed.user).delete()
    grant(expert.user, [Role.EXPERT], project=arena.project)
    upgrade_checks(monkeypatch)
    close(arena, contest, sound)

    asked = Assignment.objects.filter(then="round.advance")
    assert set(asked.values_list("judge", flat=True)) == {sound.digest}
    assert contest.state == "certified"


def test_the_digits_of_a_boundary_error_cannot_spell_out_labels(world, small, monkeypatch):
    """A builder who gives each episode's interval its own tiny offset could read them back."""
    monkeypatch.setattr("contests.statistics.scorecards._boundary_errors", lambda *_: [0.5001] * 5)
    assert Builder(world).compete(small)["scorecard"]["boundary_error_s"] == 0.5


def test_a_run_that_we_spoil_leaves_the_builders_last_entry_standing(world, small):
    builder = Builder(world)
    first = builder.compete(small)
    builder.digest = builder.register("second").json()["digest"]
    builder.enter(small)
    (world.data / f"{Assignment.objects.filter(state='open')[0].episode.name}.mp4").unlink()
    builder.work()
    world.settle()
    assert Candidate.objects.last().state == "void"
    assert builder.get(f"entries/{first['id']}").json()["standing"]


def test_a_new_rubric_keeps_the_sealed_pool_from_a_contest_on_the_old_one(arena, contest):
    builder = Builder(arena)
    builder.compete(contest)
    arena.rubric = arena.rubric.replace("false_drop: 40%", "false_drop: 45%")
    arena.run(no_round=True)
    close(arena, contest, builder)
    assert (contest.state, contest.waits_because[:22]) == ("waiting", "The rubric has changed")
    assert not Gold.objects.filter(placement__pool="retired").exists()
