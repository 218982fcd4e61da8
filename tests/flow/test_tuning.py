"""Saying on a page, or by option, that a flag is not a problem on this rig."""

import html
import re
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.urls import reverse

from accounts.models import Role
from batches import scheduling
from batches.models import Batch, BatchHabits, IntakeSummary
from batches.tuning import live_batches
from contests.models import Round
from inputs.errors import BadInput
from judgments.models import Judgment, Source
from keepset.telling import about_checks
from operations.log_check.checking import check_project
from reviews.queries import current_gold, queue_of
from rubrics.measuring import Tuning
from rubrics.queries import rubric_in_use
from tests import daily, reviewing
from tests.footage import FPS, scene, write_video
from tests.snapshots import remembered

NOTE = {"choice": "note"}


def add_dark(world, *seconds, task="good"):
    """An episode for each, whose picture goes black for that long."""
    names = world.add(task, len(seconds))
    for name, dark_s in zip(names, seconds, strict=True):
        frames = scene(40, seed=list(world.tasks).index(name))
        frames[10 : 10 + round(dark_s * FPS)] = 0
        write_video(world.data / f"{name}.mp4", frames)
    return names


@remembered
def dark_rig(world):
    add_dark(world, 1.2, 1.2, 1.2, 2.5)
    world.add("good")
    world.run()


@pytest.fixture
def rig(world):
    dark_rig(world)
    world.boss = world.client("boss", Role.CUSTOMER)
    *world.brief, world.long, world.sound = world.tasks
    return world


def at(world, route, *more):
    return reverse(route, args=[world.project.public_id, *more])


def page_of(world, name):
    return world.boss.get(at(world, "episode", world.intake(name).episode.digest))


def preview(world, asked):
    return world.boss.get(at(world, "tune", "camera_black"), asked)


def form_of(page):
    form, in_use = page.context["form"], page.context["in_use"]
    return form.data | {"base": in_use.digest, "apply": form.draft.digest}


def post(world, form):
    return world.boss.post(at(world, "tune", "camera_black"), form)


def tune(world, asked):
    assert post(world, form_of(preview(world, asked))).url == at(world, "checks")
    world.settle()


def flagged(world):
    """Those that the check flags, once the count and the list agree on it."""
    [row] = (
        one
        for one in world.boss.get(at(world, "checks")).context["report"].checks
        if one.check == "camera_black"
    )
    listed = world.boss.get(at(world, "episodes"), {"check": "camera_black"}).context["rows"]
    assert row.flagged == len(listed)
    return sorted(one.name for one in listed)


def test_a_flags_link_offers_a_threshold_above_it_which_reopens_its_gate_until_undone(rig):
    assert flagged(rig) == [*rig.brief, rig.long]
    [link] = re.findall(r'href="([^"]*camera_black[^"]*)">Not a', page_of(rig, rig.brief[0]).text)
    asked = dict(parse_qsl(urlsplit(html.unescape(link)).query))
    assert asked["threshold"] == "1.3"

    effects = preview(rig, asked).context["preview"].effects
    assert (effects.lost.flags, effects.reopened.episodes, effects.kept.episodes) == (3, 3, 1)
    assert [episode.name for episode, _ in effects.reopened.examples] == rig.brief
    assert rig.project.rubrics.count() == 1

    tune(rig, asked)
    assert flagged(rig) == [rig.long]
    assert "camera_black/" not in page_of(rig, rig.brief[0]).text
    assert [rig.decided(one) for one in (rig.brief[0], rig.long)] == [None, ("reject", "gate")]
    assert queue_of(rig.project).count() == 4
    assert "camera_black" not in rig.boss.get(at(rig, "project")).text
    assert "camera_black flags from 1.3" in rig.boss.get(at(rig, "rubric")).text

    undo = asked | {"choice": "default"}
    effects = preview(rig, undo).context["preview"].effects
    assert (effects.gained.flags, effects.newly_gated.episodes) == (3, 3)
    tune(rig, undo)
    assert flagged(rig) == [*rig.brief, rig.long]
    assert rubric_in_use(rig.project).number == 1
    assert [one.episode.name for one in queue_of(rig.project)] == [rig.sound]


def test_only_what_was_previewed_against_the_rubric_in_use_is_applied(rig):
    stale = form_of(preview(rig, NOTE))
    assert "You changed your choice" in post(rig, stale | {"choice": "silent"}).text
    for bad in ("", "0", "-1", "nan", "1,5"):
        refused = post(rig, stale | {"choice": "threshold", "threshold": bad})
        assert (refused.status_code, "a number above 0" in refused.text) == (400, True)
    assert rig.project.rubrics.count() == 1

    post(rig, form_of(preview(rig, {"threshold": "2"})))
    assert post(rig, stale).status_code == 409
    assert rig.project.rubrics.count() == 2
    # The first change has not reached the batch yet, and the second must not strand it.
    tune(rig, NOTE)
    assert flagged(rig) == []


def test_a_preview_of_many_episodes_says_that_it_scales_up_a_sample(rig, monkeypatch):
    monkeypatch.setattr("batches.tuning_effects.MOST_READ", 2)
    page = preview(rig, NOTE)
    assert "a random sample of 2 of the 4 episodes" in page.text
    assert page.context["preview"].effects.lost.episodes == 4


def test_a_paused_batch_loses_its_flags_and_stays_paused_and_a_cancelled_one_is_left(rig):
    [batch] = live_batches(rig.project)
    scheduling.set_state(batch, Batch.State.CANCELLED)
    assert preview(rig, NOTE).context["preview"].reach.staying == [batch]
    scheduling.set_state(batch, Batch.State.PAUSED)
    scheduling.set_urgent(batch, True)
    tune(rig, NOTE)
    [again] = live_batches(rig.project)
    assert (again.state, again.urgent, again.rubric.number) == ("paused", True, 2)
    assert rig.boss.get(at(rig, "checks")).context["report"].counted == 5
    assert flagged(rig) == []
    assert not queue_of(rig.project).exists()
    scheduling.set_state(again, Batch.State.RUNNING)
    rig.settle()
    assert queue_of(rig.project).count() == 5


def test_an_answer_that_an_expert_had_begun_still_counts_and_is_not_asked_for_again(rig):
    expert = rig.client()
    begun = reviewing.take(expert, rig.project)
    tune(rig, NOTE)
    assert queue_of(rig.project).filter(episode=begun.episode).count() == 1
    reviewing.truth(expert, begun)
    rig.settle()
    assert rig.decided(rig.sound) == ("keep", "expert")
    assert not queue_of(rig.project).filter(episode=begun.episode).exists()


def test_later_runs_keep_tuning_and_a_rubric_file_that_drops_it_says_so(rig):
    tune(rig, {"choice": "silent"})
    outcome = rig.run(rubric=None, tuning=[Tuning(check="idle", threshold=9)])
    assert flagged(rig) == []
    assert about_checks(outcome.batches, outcome.rubric)[-2].startswith(
        "Tuning: camera_black is silent; idle flags from 9"
    )
    said = rig.run(tuning=[Tuning(check="idle", threshold=9)]).remarks[0]
    assert "leaves out tuning that version 3 has, in which camera_black is silent." in said
    assert said.endswith('[{"check": "camera_black", "level": "silent"}]')
    with pytest.raises(BadInput, match="No episode has a stream 'wirst'"):
        rig.run(tuning=[Tuning(check="idle", stream="wirst", level="note")])


def test_a_habit_is_said_once_to_customers_and_marked_where_it_only_repeats(rig):
    [habit, *_] = rig.boss.get(at(rig, "project")).context["habits"]
    assert (habit.finding.check, habit.ruins) == ("camera_black", True)
    assert 1.2 < habit.threshold < 2.5
    said = about_checks(rig.batches, rubric_in_use(rig.project))
    assert said[0].startswith("Nearly every episode is ruined by camera_black")

    def marks(name):
        findings = page_of(rig, name).context["detail"].findings
        return [(one.level, one.habit) for one in findings if one.check == "camera_black"]

    assert (marks(rig.brief[0]), marks(rig.long)) == ([("flag", True)], [("flag", False)])
    # Judges and records get each episode by itself.
    signed = rig.intake(rig.brief[0]).decision.record.statement["predicate"]["findings"]
    assert signed
    assert not any(one["habit"] for one in signed)

    for name in rig.brief:
        (rig.data / f"{name}.mp4").unlink()
        del rig.tasks[name]
    rig.run()
    assert rig.boss.get(at(rig, "project")).context["habits"] == []


def test_flags_and_habits_are_filled_in_for_an_earlier_releases_batches(rig):
    IntakeSummary.objects.update(flags=None)
    BatchHabits.objects.all().delete()
    assert "these counts will change" in rig.boss.get(at(rig, "checks")).text
    assert preview(rig, NOTE).context["preview"].effects.lost.episodes == 4
    rig.settle()
    assert flagged(rig) == [*rig.brief, rig.long]
    assert rig.boss.get(at(rig, "checks")).context["report"].habits


def test_peoples_work_stands_and_a_panel_qualifies_again_on_the_gold_that_is_there(world):
    world.rubric = daily.RUBRIC.replace("fresh_rate: 5%", "fresh_rate: 0")
    world.add_gold(each=20)
    world.add("unclear")
    [dark], [by_panel] = add_dark(world, 1.2), world.add("good")
    world.enter()
    world.run()
    assert daily.label(world) == 1
    assert (world.decided(dark), world.decided(by_panel)) == (("reject", "gate"), ("keep", "panel"))
    people = Judgment.objects.exclude(source=Source.EVALUATOR)
    said, gold = set(people), set(current_gold(rubric_in_use(world.project)))
    decided = {name: world.decided(name) for name in world.tasks}

    world.boss = world.client("boss", Role.CUSTOMER)
    page = preview(world, NOTE)
    told = page.context["preview"]
    assert (told.by_people, told.by_panel, told.gold) == (41, 1, len(gold))
    assert "qualify again" in page.text
    tune(world, NOTE)

    assert {name: world.decided(name) for name in world.tasks} == decided | {
        dark: ("keep", "panel")
    }
    assert [one.state for one in Round.objects.filter(rubric__number=2)] == ["qualified"]
    assert set(people.all()) == said
    assert set(current_gold(rubric_in_use(world.project))) >= gold
    assert not queue_of(world.project).exists()
    assert check_project(world.project).faults == []

    daily.begin_release(world)
    page = preview(world, {"choice": "default"})
    assert "A release is checking" in page.text
    assert 'name="apply"' not in page.text
    assert post(world, form_of(page)).status_code == 409
    assert rubric_in_use(world.project).number == 2
