"""A dataset that is uploaded again, after it has grown or been edited."""

import shutil

import pytest

from accounts.actions import ensure_user
from batches.models import Intake, IntakeSummary
from batches.submissions.models import Submission
from episodes.digests import is_unchanged
from rubrics.actions import publish
from rubrics.queries import rubric_in_use
from tests.editing import write_robot
from tests.start.conftest import file

LABELS = "episode,verdict\n0,keep\n1,reject\n"


@pytest.fixture
def upload(lead):
    def upload(seeds, labels=None, *, encode_again=False, **form):
        folder = write_robot(lead.world.folder / "set", seeds, encode_again=encode_again)
        packed = lead.world.folder / shutil.make_archive(str(folder), "zip", folder)
        form |= {"labels": file("labels.csv", labels)} if labels else {}
        return lead.add(files=[file("set.zip", packed.read_bytes())], **form)

    return upload


def verdicts():
    return list(
        IntakeSummary.objects.filter(current=True)
        .order_by("name")
        .values_list("verdict", flat=True)
    )


def test_a_grown_upload_keeps_its_decisions_and_adds_only_what_is_new(lead, upload):
    upload([0, 1], LABELS)
    lead.act("confirm")
    found = upload([0, 1, 2]).found
    assert found["notes"] == found["lapses"] == []
    assert lead.act("confirm").batch.intakes.count() == 1
    assert verdicts() == ["keep", "reject", "pending"]


def test_an_upload_says_what_would_lapse_before_it_is_confirmed(lead, upload):
    upload([0, 1], LABELS)
    lead.act("confirm")
    lead.world.run(lead.world.data, project=lead.project.name, seed=None, task="Juggle.")
    upload([0, 1])
    assert "(2 labels) does not count" in lead.client.get(lead.page).text
    assert verdicts()[:2] == ["keep", "reject"]


def test_labels_in_an_old_numbering_fail_the_upload_until_their_names_are_said_to_be_current(
    lead, upload
):
    upload([0, 1, 2], LABELS)
    lead.act("confirm")
    assert "could be either" in upload([1, 2, 3], LABELS + "2,keep").error
    lead.act("retry", current_names="on")
    lead.act("confirm")
    now = IntakeSummary.objects.filter(current=True).exclude(intake__episode__former_places=None)
    assert sorted(now.values_list("name", "verdict")) == [
        ("episode_000000", "keep"),
        ("episode_000001", "reject"),
    ]


def signed():
    """The name and the files by which each decision knows its episode, and the episode's group."""
    return [
        (said["predicate"]["episode"], said["subject"], intake.episode.group)
        for intake in Intake.objects.exclude(decision=None).order_by("pk")
        for said in [intake.decision.record.statement]
    ]


@pytest.mark.parametrize("order", [[0], [0, 1], [1, 0]])
def test_a_discarded_upload_leaves_names_groups_and_files_as_they_were(lead, upload, stored, order):
    upload([0, 1], LABELS)
    lead.act("confirm")
    before, files, pages = signed(), stored(), []
    for seeds in [[1, 2], [3, 4, 1, 0]][: len(order)]:
        upload(seeds, "episode,verdict,group\n0,keep,monday\n", current_names="on")
        pages.append(lead.page)
    for number in order:
        lead.page = pages[number]
        lead.act("discard")
    assert (signed(), stored()) == (before, files)
    assert verdicts() == ["keep", "reject"]
    assert all(map(is_unchanged, lead.project.episodes.all()))


def test_discarding_an_upload_does_not_undo_a_later_one_that_was_confirmed(lead, upload):
    upload([0, 1], LABELS)
    lead.act("confirm")
    upload([1, 0])
    waiting = lead.page
    upload([1, 0], "episode,verdict\n0,reject\n", current_names="on")
    lead.act("confirm")
    lead.page = waiting
    lead.act("discard")
    assert verdicts() == ["reject", "keep"]
    assert Submission.objects.count() == 2


def test_the_page_counts_what_lapses_under_a_rubric_that_was_edited_since_the_upload(lead, upload):
    upload([0, 1], LABELS)
    lead.act("confirm")
    upload([0, 1, 2])
    edited = rubric_in_use(lead.project).definition.model_copy(update={"task": "Juggle."})
    publish(edited, project=lead.project, actor=ensure_user("owner"))
    above_the_buttons = lead.client.get(lead.page).text.partition('value="template"')[0]
    assert "(2 labels) does not count" in above_the_buttons


def test_a_replaced_episode_that_a_discarded_upload_brought_back_is_set_aside_again(lead, upload):
    def run(seeds):
        folder = write_robot(lead.world.folder / "local", seeds)
        lead.world.run(folder, project=lead.project.name, seed=None)

    run([0])
    run([1])
    upload([0])
    run([1])
    lead.act("discard")
    assert list(Intake.objects.filter(episode__replaced=True).values_list("state")) == [
        ("replaced",)
    ]
    assert verdicts() == ["pending"]
