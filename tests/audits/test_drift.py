"""Three ways to go wrong after the round, each through the real flow."""

import hashlib

from click.testing import CliRunner

from audits.models import Alarm, Evidence, Replay
from batches.gold import draw_gold, freeze_finished_prefix
from judgments.models import Judgment
from keepset.cli import main
from records.models import Record
from reviews.models import Gold
from tests.auditing import review, seat, submit, vote
from tests.building import Builder
from tests.notices import showing

GRASPS = """
reasons:
  - {id: task_not_completed, critical: true}
  - {id: missed_grasp, critical: true}
"""


def test_a_seat_that_begins_to_miss_grasps_is_unseated_and_its_keeps_recalled(world):
    world.rubric += GRASPS
    grasps = world.add("bad-grasp", 22, label="reject,missed_grasp")
    says = {"seat": {"bad-grasp": "reject:missed_grasp"}}
    weights = {"missed_grasp": 100}
    [builder] = seat(world, "seat", more=grasps, says=says, replay_rate=1, replay_weights=weights)
    before = submit(world, good=2)
    vote(world, builder)
    # Now and then a replay is of another class, whatever the weights.
    caught = Evidence.objects.filter(source="replay", stratum="missed_grasp").count()

    builder.says["bad-grasp"] = "keep"
    after = submit(world, **{"good": 18, "bad-grasp": 4})
    while builder.seats() == ["serving"]:
        assert {builder.judge(one).status_code for one in builder.lease(4)} == {200}
        world.settle()

    alarm = Alarm.objects.get()
    assert (alarm.raised_by.source, alarm.raised_by.stratum) == ("replay", "missed_grasp")
    assert alarm.drift_start.number == caught + 1
    assert (builder.seats(), builder.lease()) == (["unseated"], [])
    assert {world.decided(name) for name in before} == {("keep", "panel")}
    kept = Judgment.objects.filter(episode__name__in=after, verdict="keep")
    since = kept.filter(created_at__gte=alarm.drift_start.voted_at).values_list("episode__name")
    assert {world.decided(name) for (name,) in since} == {None}
    recalled = list(alarm.recalled.values_list("episode__name", flat=True))
    assert len(recalled) > 10
    assert {(one.kind, one.builder) for one in world.project.notices.all()} >= {
        ("seat_lost", None),
        ("seat_lost", builder.user),
        ("recall", None),
    }
    assert showing(world.project, "recall")

    review(world)
    assert not showing(world.project, "recall")
    for intake in map(world.intake, recalled):
        signed = intake.decision.record.statement["predicate"]
        assert (signed["decided_by"], signed["expert_asked_because"]) == ("expert", "recall")
        assert signed["supersedes"] == intake.decision.supersedes.record.index
    batch = world.intake(recalled[0]).batch
    draw_gold(batch, 100)
    review(world)
    freeze_finished_prefix(batch, actor=None)
    assert not Gold.objects.filter(episode__name__in=recalled).exists()

    world.run(no_round=True)
    bundled = Record.objects.filter(index__in=[line["index"] for line in world.bundle_lines()])
    kinds = list(bundled.values_list("kind", flat=True))
    assert (kinds.count("seat"), kinds.count("recall")) == (1, len(recalled))
    bundle, key = world.out / "bundle.zip", world.out / "public.pem"
    assert CliRunner().invoke(main, f"verify {bundle} --key {key}").exit_code == 0


def test_a_seat_that_has_memorised_gold_passes_replays_and_falls_to_fresh_audits(
    world, monkeypatch
):
    memory, honest = set(), Builder.judge

    def by_heart(builder, assignment):
        clip = builder.get(assignment["episode"]["cameras"][0]["clip"])
        footage = hashlib.sha256(b"".join(clip.streaming_content)).digest()
        if builder.seats() == []:
            memory.add(footage)
        if footage in memory:
            return honest(builder, assignment)
        return builder.submit(assignment, answer={"verdict": "keep"})

    monkeypatch.setattr(Builder, "judge", by_heart)
    [builder] = seat(world, "seat", sealed=12, fresh_rate=0.9, replay_rate=0.5)
    live = submit(world, bad=25)
    vote(world, builder)
    replays = Evidence.objects.filter(source="replay")
    assert replays.count() == Replay.objects.filter(assignment__state="answered").count() > 0
    assert not replays.filter(missed=True).exists()
    assert ("keep", "panel") in map(world.decided, live)

    review(world)
    assert (builder.seats(), Alarm.objects.get().raised_by.source) == (["unseated"], "fresh")
    review(world)
    assert {world.decided(name) for name in live} == {("reject", "expert")}


def test_a_shift_that_fools_the_whole_panel_stops_automation(world):
    # Each seat is blind to one failure, so a Keep needs both.
    a, b = (world.add(kind, 6, label="reject,task_not_completed") for kind in ("bad-a", "bad-b"))
    sees = "reject:task_not_completed"
    says = {"a": {"bad-a": "keep", "bad-b": sees}, "b": {"bad-a": sees, "bad-b": "keep"}}
    gold = {"more": a[2:] + b[2:], "ranked": a[:2] + b[:2]}
    builders = seat(world, "a", "b", says=says, fresh_rate=0.8, **gold)
    assert [builder.seats() for builder in builders] == [["serving"]] * 2
    for builder in builders:
        builder.says["bad-new"] = "keep"
    live = submit(world, **{"bad-new": 30})
    vote(world, *builders)
    assert ("keep", "panel") in map(world.decided, live)
    review(world)
    review(world)
    assert {world.decided(name) for name in live} == {("reject", "expert")}

    later = submit(world, good=6)
    vote(world, *builders)
    assert {world.decided(name) for name in later} == {None}
    change = Alarm.objects.get(seat=None).record.statement["predicate"]
    assert (change["change"], change["alarm"]["p0"]) == ("keep_off", 0.4)
    assert "may no longer keep" in showing(world.project, "side_off")[0]
