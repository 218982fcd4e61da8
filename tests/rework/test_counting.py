import pytest
from django.urls import reverse

from accounts.actions import ensure_user
from accounts.models import Role
from batches.models import Batch, Repair
from batches.rework.actions import confirm
from batches.rework.fixes import Split, Trim
from batches.rulings import overrule
from episodes.models import Episode
from exports.quality import quality_report
from exports.selection import Filters, intakes_of, select, summaries_of
from rubrics.answers import Answer
from tests.footage import scene, write_video


def rule(world, name, verdict="keep"):
    overrule(world.intake(name), Answer(verdict=verdict), actor=ensure_user("owner"))


def fix(world, name, how):
    repair = confirm(world.intake(name), [how], actor=ensure_user("owner"))
    world.settle()
    assert Repair.objects.get(pk=repair.pk).error == ""
    return sorted(repair.results.values_list("name", flat=True))


def exported(world, **filters):
    return sorted(line.name for line in select(world.project, Filters(**filters)).summaries)


@pytest.fixture
def split(world):
    """One episode is kept whole, and another as two parts."""
    world.whole, world.cut = world.add("good", 2)
    write_video(world.data / f"{world.cut}.mp4", scene(30, seed=5))
    world.run()
    world.parts = fix(world, world.cut, Split(start_s=1.5))
    for name in (world.whole, *world.parts):
        rule(world, name)
    return world


def test_of_a_fix_and_a_reprocessing_only_the_newer_kept_one_is_exported(split):
    write_video(split.data / f"{split.cut}.mp4", scene(30, seed=6))
    split.run()
    assert exported(split) == exported(split, pending=True) == [split.whole, *split.parts]
    rule(split, split.cut)
    assert exported(split) == [split.whole, split.cut]


def test_a_batch_is_exported_with_its_own_fixes_and_theirs(split):
    [first] = split.batches
    [trimmed] = fix(split, split.parts[0], Trim(end_s=1))
    rule(split, trimmed)
    assert exported(split, batch=first.public_id) == [split.whole, trimmed, split.parts[1]]
    assert intakes_of(split.project, first).count() == 5
    assert exported(split, batch=split.intake(trimmed).batch.public_id) == [trimmed]
    assert len(set(Batch.objects.values_list("name", flat=True))) == 3


def test_the_funnel_and_the_report_count_a_fixed_recording_once(split):
    client = split.client("owner", Role.CUSTOMER)
    url = reverse("project", args=[split.project.public_id])
    page = client.get(url)
    funnel = page.context["funnel"]
    assert (funnel.decided.episodes, funnel.left.episodes) == (2, 1)
    assert "2 episodes</a>, of which 2 kept" in page.text
    fixes = client.get(url, {"batch": split.intake(split.parts[0]).batch.public_id})
    assert fixes.context["funnel"].left.episodes == 2

    for batch in (None, split.batches[0]):
        report = quality_report(split.project, summaries_of(split.project, batch), [])
        assert "1 of 2 episodes were kept" in report
        assert "2 of 2 fixed or reprocessed episodes were kept" in report
        assert "that the customer confirmed: 2." in report


def test_a_fix_that_waits_for_its_judge_is_not_passed_off_as_lost(split):
    fix(split, split.whole, Trim(start_s=0, end_s=0.6))
    client = split.client("owner", Role.CUSTOMER)
    assert "and 1 pending" in client.get(reverse("project", args=[split.project.public_id])).text
    assert "1 still waits" in quality_report(split.project, summaries_of(split.project, None), [])


def test_exports_of_two_batches_hold_one_version_of_a_recording_between_them(world):
    first, second = world.add("good", 2)
    world.run()
    [later] = world.add("pour")
    world.run()
    for name in (first, second, later):
        rule(world, name)
    Episode.objects.filter(name=later).update(original=world.intake(first).episode)

    batches = [world.intake(name).batch.public_id for name in (first, later)]
    assert [exported(world, batch=batch) for batch in batches] == [[second], [later]]
    assert exported(world, task="good") == [second]
