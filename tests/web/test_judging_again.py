import pytest
from django.urls import reverse
from django.utils import timezone

from accounts.actions import ensure_user
from accounts.models import Role
from batches.queries import batches_of
from batches.rulings import overrule
from exports.selection import Filters, select_some
from inputs.errors import Conflict
from jobs.models import Job
from rubrics.answers import Answer
from rubrics.files import as_yaml
from rubrics.queries import rubric_in_use
from tests.reviewing import answer_truthfully
from tests.web.labelling import press, read


@pytest.fixture
def judged(world):
    world.add("good", 2)
    world.run()
    answer_truthfully(world.client(), world)
    world.boss = world.client("boss", Role.CUSTOMER)
    return world


def at(world, route):
    return reverse(route, args=[world.project.public_id])


def publish(world, **changes):
    """Returns the preview."""
    in_use = rubric_in_use(world.project)
    form = {"base": in_use.digest, "text": as_yaml(in_use.definition.model_copy(update=changes))}
    page = world.boss.post(at(world, "rubric-edit"), form)
    world.boss.post(at(world, "rubric-edit"), form | {"publish": page.context["draft"].digest})
    return page.text


def test_the_editor_and_judge_again_say_how_many_expert_judgments_lapse(judged):
    assert "No gold, judgment, label, ruling" in publish(judged, seats=2)
    assert "no judgment, label or ruling will lapse" in judged.boss.get(at(judged, "rubric")).text
    assert "(2 expert judgments) does not count" in publish(judged, task="Juggle.")
    assert "2 expert judgments will lapse" in judged.boss.get(at(judged, "rubric")).text


def test_a_batch_that_was_judged_again_keeps_its_report_and_says_what_is_in_force(judged):
    def report(batch):
        return read(judged, "export-file", "report.html", batch=batch.public_id)

    [old] = judged.batches
    publish(judged, task="Juggle.")
    under = rubric_in_use(judged.project).digest
    press(judged, "rubric-rejudge", batch=old.public_id, under=under)
    assert "2 of 2 episodes were kept" in report(old)
    assert "2 of these episodes have been submitted again under version 2" in report(old)
    assert "where 0 are kept and 2 pending" in report(old)
    new = report(batches_of(judged.project).first())
    assert ("0 of 2 episodes were kept" in new, "submitted again" in new) == (True, False)


def test_judge_again_counts_the_labels_and_rulings_that_lapse(world):
    world.add("good", 2, label="keep,")
    ruled, lifted = world.add("bad", 2)
    world.run()
    world.boss, owner = world.client("boss", Role.CUSTOMER), ensure_user("owner")
    for name, verdict in (
        (ruled, "keep"),
        (ruled, "reject"),
        (lifted, "keep"),
        (lifted, "abstain"),
    ):
        overrule(world.intake(name), Answer(verdict=verdict), actor=owner)
    assert "(2 labels and 1 ruling) does not count" in publish(world, task="Juggle.")
    assert "2 labels and 1 ruling will lapse" in world.boss.get(at(world, "rubric")).text


def test_a_run_under_a_rubric_that_was_edited_in_the_browser_says_what_lapses(judged):
    publish(judged, task="Juggle.")
    assert "(2 expert judgments) does not count" in judged.run(rubric=None).remarks[0]


def test_a_batch_that_is_judged_again_gets_a_name_of_its_own(judged):
    for seats in (1, 2):
        publish(judged, seats=seats)
        newest = batches_of(judged.project)[0]
        form = {"batch": newest.public_id, "under": rubric_in_use(judged.project).digest}
        judged.boss.post(at(judged, "rubric-rejudge"), form)
        judged.settle()
    names = [batch.name for batch in batches_of(judged.project)]
    assert names == ["secret-folder (3)", "secret-folder (2)", "secret-folder"]
    with pytest.raises(Conflict, match=r"judged again, in 'secret-folder \(3\)'"):
        select_some(judged.project, Filters(batch=judged.batches[0].public_id))


def test_judge_again_voids_nothing_under_a_version_that_the_page_did_not_count_for(judged):
    publish(judged, seats=2)
    read = judged.boss.get(at(judged, "rubric")).context
    publish(judged, task="Juggle.")
    form = {"batch": read["behind"][0].public_id, "under": read["in_use"].digest}
    page = judged.boss.post(at(judged, "rubric-rejudge"), form, follow=True)
    judged.settle()
    assert len(batches_of(judged.project)) == 1
    assert "nothing was judged again" in page.text
    assert "2 expert judgments will lapse" in page.text


def test_a_batch_that_waits_to_be_judged_again_is_offered_only_if_its_job_stops(judged):
    publish(judged, seats=2)
    form = {"batch": judged.batches[0].public_id, "under": rubric_in_use(judged.project).digest}
    for _ in range(2):
        page = judged.boss.post(at(judged, "rubric-rejudge"), form, follow=True).text
    assert "About to be judged again under version 2: secret-folder." in page
    assert "Judge again" not in page
    assert Job.objects.filter(task="batch.rejudge").update(due_at=None) == 1
    assert "Judge again" in judged.boss.get(at(judged, "rubric")).text
    judged.boss.post(at(judged, "rubric-rejudge"), form)
    Job.objects.update(due_at=timezone.now())
    judged.settle()
    assert len(batches_of(judged.project)) == 2
    page = judged.boss.post(at(judged, "rubric-rejudge"), form, follow=True).text
    assert ("Nothing is left to judge again" in page, "About to be" in page) == (True, False)
