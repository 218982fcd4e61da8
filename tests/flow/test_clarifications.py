"""A clarification changes a rubric's words, and keeps all that was judged by the old ones."""

import json

import pytest
from click.testing import CliRunner
from django.urls import reverse

from accounts.actions import ensure_user
from accounts.models import Role
from audits.models import Release
from batches.models import Batch, Decision, Intake
from batches.rubric_costs import costs_of
from contests.models import Round
from contests.queries import current_panel
from inputs.errors import BadInput
from judgments.models import Assignment, Judgment, Source
from keepset.cli import main
from reviews.qualifying import enrol, open_trials
from reviews.queries import queue_of
from rubrics.files import as_yaml, parse_typed
from rubrics.queries import rubric_in_use
from rubrics.schema import Rubric
from tests import daily
from tests.building import Builder, close, hold_contest, prepare

CLEARER = "Put the cup upright on the saucer."


def keepset(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


def reworded(world, **fields):
    """Edit the world's rubric file: a clearer task, and these fields."""
    content = parse_typed(world.rubric).content() | {"task": CLEARER} | fields
    world.rubric = json.dumps(content)
    return parse_typed(world.rubric)


def clarify(world, **fields):
    reworded(world, **fields)
    return world.run(clarification=True)


def work():
    return [model.objects.count() for model in (Batch, Intake, Judgment, Decision, Round)]


def begun(world):
    """Two episodes that an expert has judged, and two that wait."""
    world.add("good", 2), world.add("bad", 2)
    world.run()
    daily.label(world, 2)


def standing(world):
    return {name: (row["verdict"], row["record"]) for name, row in world.table().items()}


def assert_verifies(world):
    verified = keepset("verify", world.out / "bundle.zip", "--key", world.out / "public.pem")
    assert verified.exit_code == 0, verified.output


def assert_sound(world):
    assert_verifies(world)
    checked = keepset("log", "check")
    assert checked.exit_code == 0, checked.output


def test_a_clarification_repeats_nothing_and_shows_waiting_experts_the_new_words(world):
    begun(world)
    before = work()
    outcome = clarify(world)
    assert "Version 2 of the rubric clarifies version 1" in outcome.remarks[0]
    assert work() == before
    assert sum(row["decided_by"] == "expert" for row in world.table().values()) == 2
    assert [one.rubric.definition.task for one in queue_of(world.project)] == [CLEARER] * 2

    daily.label(world)
    records = world.project.records.count()
    assert not any("clarif" in line for line in world.run(clarification=True).remarks)
    assert world.project.rubrics.count() == 2
    assert world.project.records.filter(index__gte=records, kind="decision").count() == 0

    old, new = world.project.rubrics.order_by("number")
    said = [one.record.statement["predicate"] for one in Decision.objects.order_by("pk")]
    assert [one["rubric"] for one in said] == [old.digest] * 2 + [new.digest] * 2
    assert new.record.statement["predicate"]["clarifies"] == {"number": 1, "digest": old.digest}
    assert old.record.index in new.record.cited_indexes
    assert {old.record.index, new.record.index} <= {one["index"] for one in world.bundle_lines()}
    assert_sound(world)


def test_the_old_file_brings_back_the_old_words_and_judges_nothing_again(world):
    begun(world)
    before, old = work(), world.rubric
    clarify(world, seats=2)
    clearer, world.rubric = world.rubric, old
    assert world.run().rubric.number == 1
    assert {one.rubric.number for one in queue_of(world.project)} == {1}
    world.rubric = clearer
    assert world.run().rubric.number == 2
    assert work() == before


def test_what_is_no_clarification_is_refused_and_changes_nothing(world):
    world.add("good")
    with pytest.raises(BadInput, match=r"nothing to clarify: .* has no rubric yet"):
        world.run(clarification=True)
    world.run()
    with pytest.raises(BadInput, match="nothing to clarify: version 1 has the same wording"):
        world.run(clarification=True)
    with pytest.raises(BadInput, match="needs --rubric or --task"):
        world.run(clarification=True, rubric=None)
    world.add("bad")
    with pytest.raises(BadInput, match="differs from version 1 in gates, ceilings"):
        clarify(world, gates=[], ceilings={})
    assert (world.project.rubrics.count(), world.project.episodes.count()) == (1, 1)


def test_an_unmarked_rewording_tells_of_the_option_and_can_still_be_marked(world):
    begun(world)
    world.run()
    decided = standing(world)
    reworded(world)
    world.enter()
    unmarked = world.run(advise=world.evaluators[0], blind=0)
    assert any("again with --clarification" in line for line in unmarked.remarks)
    assert {verdict for verdict, _ in standing(world).values()} == {"pending"}

    assert world.run(clarification=True).rubric.clarifies.number == 1
    assert standing(world) == decided
    assert [one.rubric.number for one in queue_of(world.project)] == [3, 3]
    assert world.run().rubric.number == 3
    assert_sound(world)


def test_marking_a_rewording_late_never_costs_the_work_done_since(world):
    begun(world)
    reworded(world)
    world.run()
    daily.label(world, 1)
    with pytest.raises(BadInput, match="People have judged by it since it replaced version 1"):
        world.run(clarification=True)


def test_a_task_is_clarified_though_the_labels_add_a_reason_to_an_inferred_rubric(world):
    [first] = world.add("good", label="keep,")
    world.run(rubric=None)
    label = world.intake(first).decision.judgment
    world.add("bad", label="reject,spilled")
    for _ in range(2):
        rubric = world.run(rubric=None, task=CLEARER, clarification=True).rubric
        assert (rubric.number, rubric.inferred, rubric.definition.task) == (3, True, CLEARER)
    assert rubric.definition.reason("spilled")
    assert world.intake(first).decision.judgment == label


def test_an_experts_test_goes_on_in_the_new_words(world):
    world.rubric += "experts: {practice: 0, test: 2}"
    prepare(world, training=2)
    attempt = enrol(ensure_user("newcomer"), world.project)
    trials = set(open_trials(attempt))
    clarify(world)
    attempt = enrol(ensure_user("newcomer"), world.project)
    assert set(open_trials(attempt)) == trials
    shown = [attempt.rubric, *(one.assignment.rubric for one in open_trials(attempt))]
    assert [one.definition.task for one in shown] == [CLEARER] * 3


def test_a_qualified_panel_and_its_release_outlast_a_clarification(world):
    world.enter()
    prepare(world, ranking=20)
    daily.record(world, good=10, bad=16)
    release = daily.begin_release(world)
    assert release.delivery.record is None
    panel, before = current_panel(rubric_in_use(world.project)), work()
    rubric = clarify(world).rubric
    assert (work(), current_panel(rubric)) == (before, panel)

    while daily.label(world):
        pass
    assert Release.objects.get().delivery.record
    proved = world.project.summaries.filter(current=True, proof="release")
    count = proved.count()
    assert count
    clarify(world, brief="A tilted cup is a failure.")
    assert proved.count() == count
    assert_verifies(world)

    def costs(**changes):
        draft = parse_typed(json.dumps(json.loads(world.rubric) | changes))
        return costs_of(draft, world.project)

    [unproved] = costs(seats=2).lines
    assert f"that a release has proved ({count})" in unproved
    requalifies, _ = costs(gates=[]).lines
    assert "qualify again. That happens by itself" in requalifies
    other = costs(task="Juggle.")
    assert other.could_clarify
    assert any("voids the seat" in line for line in other.lines)
    assert not costs(task="Juggle.", gates=[]).could_clarify


def votes_of(digest, rubric):
    return Judgment.objects.filter(source=Source.EVALUATOR, judge=digest, rubric=rubric).count()


def entered_builder(world):
    """A contest whose certificate would cover later batches, and a builder who has entered."""
    world.rubric = world.rubric.replace("training_share: 0", "training_share: 0, scope: groups")
    world.enter(good="abstain", bad="abstain")
    prepare(world, sessions=True, ranking=4, sealed=12)
    contest, builder = hold_contest(world), Builder(world)
    builder.compete(contest)
    return contest, builder


def decide_one(world, builder):
    [name] = world.add("good", group=f"day {len(world.tasks)}")
    world.run()
    while builder.work():
        world.settle()
    return world.intake(name)


def test_a_seat_that_reads_words_qualifies_again_and_its_certificate_covers_nothing_new(world):
    contest, builder = entered_builder(world)
    close(world, contest, builder)
    earlier = decide_one(world, builder)
    outcome = clarify(world)
    assert any("builder reads the rubric's words" in line for line in outcome.remarks)
    builder.work()
    world.settle()
    held = Round.objects.latest("pk")
    assert (held.qualifying, held.rubric, held.state) == (True, outcome.rubric, "unchanged")
    assert votes_of(builder.digest, outcome.rubric) == held.gold.count() == 32

    later = decide_one(world, builder)
    summaries = [Intake.objects.get(pk=one.pk).summary for one in (earlier, later)]
    assert [(one.decided_by, one.proof) for one in summaries] == [
        ("panel", "certificate"),
        ("panel", ""),
    ]
    assert builder.seats() == ["serving"]

    rubric = clarify(world, brief="A tilted cup is a failure.").rubric
    builder.work()
    world.settle()
    [wordless] = Round.objects.latest("pk").versions.filter(kind="scripted")
    assert votes_of(wordless.digest, outcome.rubric) == votes_of(builder.digest, rubric) == 32
    assert votes_of(wordless.digest, rubric) == 0

    builder.says = {"good": "reject:task_not_completed", "bad": "keep"}
    clarify(world, brief="Words that the builder gets wrong.")
    builder.work()
    world.settle()
    assert Round.objects.latest("pk").state == "nobody_qualified"
    assert decide_one(world, builder).panel is None
    assert builder.seats() == ["replaced"]


def test_a_contest_goes_on_in_its_own_words(world):
    contest, builder = entered_builder(world)
    late = Builder(world, "late")
    late.enter(contest)
    reworded(world)
    outcome = world.run(clarification=True, no_round=True)
    assert any("contest Cups goes on in the words" in line for line in outcome.remarks)
    page = world.client("lead", Role.CUSTOMER).get(
        reverse("contests", args=[world.project.public_id])
    )
    assert "Cups" in page.text
    late.work()
    close(world, contest, builder, late)
    assert contest.state == "certified"
    asked = Assignment.objects.filter(judge=late.digest).exclude(then="round.qualify")
    assert {one.rubric for one in asked.exclude(state="spare")} == {contest.rubric}


def as_stored_with_lots(world, monkeypatch):
    """Store the world's rubric as it was stored while there were lots."""
    content = Rubric.content

    def with_lots(rubric):
        fields = content(rubric)
        if "audits" in fields:
            fields["audits"]["lot_size"] = 500
        return fields

    with monkeypatch.context() as older:
        older.setattr(Rubric, "content", with_lots)
        begun(world)
    return world.project.rubrics.get()


def test_a_rubric_stored_with_lots_is_still_the_version_that_it_was(world, monkeypatch):
    stored = as_stored_with_lots(world, monkeypatch)
    assert stored.content["audits"]["lot_size"] == 500
    before = work()
    assert world.run(rubric=None).rubric == world.run().rubric == stored
    assert world.project.rubrics.get().digest == stored.digest != stored.definition.digest
    editor = reverse("rubric-edit", args=[world.project.public_id])
    assert "lot_size" not in world.client("lead", Role.CUSTOMER).get(editor).text

    world.rubric = world.rubric.replace("replay_rate: 0", "replay_rate: 0, release_limit: 5%")
    assert world.run().rubric.definition.audits.release_limit == 0.05
    assert work() == before
    assert_sound(world)


def test_the_editor_offers_a_clarification_and_publishes_only_the_one_previewed(world):
    begun(world)
    client, before = world.client("lead", Role.CUSTOMER), work()
    url = reverse("rubric-edit", args=[world.project.public_id])
    form = {"text": as_yaml(reworded(world))}
    unmarked = client.post(url, form)
    assert "does not count" in unmarked.text
    assert "Only the wording changes" in unmarked.text

    form["clarification"] = "on"
    marked = client.post(url, form | {"publish": unmarked.context["previewed"]})
    assert "does not count" not in marked.text
    assert world.project.rubrics.count() == 1
    page = client.post(url, form | {"publish": marked.context["previewed"]}, follow=True)
    world.settle()
    assert "clarifies version 1" in page.text
    assert "Judge again" not in page.text
    assert work() == before

    refused = client.post(url, form | {"text": as_yaml(reworded(world, gates=[]))})
    assert refused.status_code == 400
    assert "differs from version 2 in gates" in refused.text


def test_the_editor_can_mark_the_wording_in_use_as_a_clarification_after_all(world):
    begun(world)
    client, before = world.client("lead", Role.CUSTOMER), work()
    url = reverse("rubric-edit", args=[world.project.public_id])
    for marked in ({}, {"clarification": "on"}):
        form = {"text": as_yaml(reworded(world)), **marked}
        preview = client.post(url, form)
        assert 'name="publish"' in preview.text
        client.post(url, form | {"publish": preview.context["previewed"]})
    assert (rubric_in_use(world.project).intakes.count(), work()) == (4, before)


def test_the_rubric_command_says_what_a_clarification_would_spare(world):
    begun(world)
    (file := world.folder / "new.yaml").write_text(as_yaml(reworded(world)))
    asked = ("rubric", file, "--project", world.project.name)
    assert "the option --clarification" in keepset(*asked).stdout
    assert keepset(*asked, "--clarification").stdout.startswith("It clarifies version 1.")
    assert world.project.rubrics.count() == 1
