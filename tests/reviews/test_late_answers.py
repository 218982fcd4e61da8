"""An answer that can count does, however late or often it comes, and the reply says what stands."""

import pytest
from django.utils import timezone

from batches.models import Batch
from batches.scheduling import set_state
from judgments.actions import release
from judgments.models import Assignment, Judgment
from reviews.adjudication import adjudicate
from reviews.models import Review, Skip
from rubrics.answers import Answer
from tests.auditing import seat, submit
from tests.building import code_of
from tests.reviewing import answer, desk, lapse, leave, post, seal_now, take

FAILURE = {"reason": "task_not_completed"}


@pytest.fixture
def one(world):
    """One episode, which the expert `a` has leased. It gets a second label only if rejected."""
    world.add("good")
    world.run()
    world.a, world.b = world.client("a"), world.client("b")
    world.held = take(world.a, world.project)
    return world


@pytest.fixture
def no_second_keep(monkeypatch):
    monkeypatch.setattr("reviews.adjudication.SECOND_LABEL_SHARE", 0)


def verdicts():
    said = Judgment.objects.filter(source="expert").order_by("pk")
    return list(said.values_list("verdict", flat=True))


def told(response):
    said = response.json()["answer"]
    return response.status_code, response.json()["state"], said and said["verdict"]


def ids(client, world, **asked):
    return [one["id"] for one in desk(client, world.project, **asked)["assignments"]]


def test_an_answer_counts_after_its_lease_lapsed_and_its_batch_was_paused(one):
    lapse()
    set_state(one.batches[0], Batch.State.PAUSED)
    assert (ids(one.b, one), ids(one.a, one)) == ([], [])
    assert ids(one.a, one, unfinished=one.held.public_id) == [str(one.held.public_id)]
    assert answer(one.a, one.held, "keep").status_code == 200
    one.settle()
    assert verdicts() == ["keep"]


@pytest.mark.parametrize(("task", "before"), [("good", ("keep", "panel")), ("unsure", None)])
def test_an_answer_counts_after_a_panel_took_over_the_lapsed_episode(world, task, before):
    world.add_gold()
    [name] = world.add(task)
    world.run(no_round=True)
    client = world.client()
    held = take(client, world.project)
    lapse()
    world.enter()
    world.run()
    assert (world.decided(name), Review.objects.get(pk=held.subject).withdrawn) == (before, True)

    assert answer(client, held, "reject", FAILURE).status_code == 200
    world.settle()
    assert (world.decided(name), take(client, world.project)) == (("reject", "expert"), None)
    assert not Review.objects.filter(outcome=None, withdrawn=False).exists()


@pytest.mark.usefixtures("no_second_keep")
@pytest.mark.parametrize("late_first", [True, False])
def test_both_answers_count_when_a_colleague_has_taken_the_episode(one, late_first):
    lapse()
    taken = take(one.b, one.project)
    assert ids(one.a, one, unfinished=one.held.public_id) == [str(one.held.public_id)]
    turns = [(one.a, one.held), (one.b, taken)]
    for client, assignment in turns if late_first else reversed(turns):
        assert answer(client, assignment, "keep").status_code == 200
        one.settle()
    assert (verdicts(), Review.objects.get().agreement) == (["keep", "keep"], "unanimous")


@pytest.mark.usefixtures("no_second_keep")
def test_a_late_answer_decides_once_the_colleague_has_left(one):
    lapse()
    take(one.b, one.project)
    answer(one.a, one.held, "keep")
    one.settle()
    assert one.decided(*one.tasks) is None
    lapse()
    one.settle()
    assert (one.decided(*one.tasks), take(one.b, one.project)) == (("keep", "expert"), None)


def test_a_late_answer_is_the_second_label_and_nothing_tells_that_it_is(one):
    asked = {"unfinished": one.held.public_id}
    before = desk(one.a, one.project, **asked)
    lapse()
    answer(one.b, take(one.b, one.project), "reject", FAILURE)
    one.settle()
    assert desk(one.a, one.project, **asked) == before
    assert ids(one.a, one) == [str(one.held.public_id)]
    assert answer(one.a, one.held, "reject", FAILURE).status_code == 200
    one.settle()
    assert Review.objects.get().agreement == "unanimous"


@pytest.mark.usefixtures("no_second_keep")
@pytest.mark.parametrize("by", ["a colleague", "a label file", "a new standard"])
def test_an_answer_that_cannot_count_is_refused_in_the_same_words(one, by):
    lapse()
    if by == "a colleague":
        answer(one.b, take(one.b, one.project), "keep")
    elif by == "a label file":
        one.labels = dict.fromkeys(one.tasks, "keep,")
    else:
        one.rubric += "task: Stack the cups.\n"
    one.run()
    refused = answer(one.a, one.held, "reject", FAILURE)
    one.settle()
    assert (refused.status_code, "reject" in verdicts()) == (409, False)
    assert refused.json() == {
        "id": str(one.held.public_id),
        "state": "closed",
        **{"answer": None, "submission": None, "undo_s": 0, "feedback": None},
    }


def test_a_second_answer_that_differs_is_told_what_stands(one, settings):
    settings.KEEPSET_UNDO_S = 60
    assert told(answer(one.a, one.held, "keep")) == (200, "held", "keep")
    assert told(answer(one.a, one.held, "reject", FAILURE)) == (409, "held", "keep")
    assert told(post(one.a, one.held, "skip", cause="unsure")) == (409, "held", "keep")
    seal_now(one.held)
    assert told(answer(one.a, one.held, "reject", FAILURE)) == (409, "final", "keep")
    assert told(answer(one.a, one.held, "keep")) == (200, "final", "keep")


def test_requests_that_repeat_or_overtake_each_other_leave_the_last_answer(one, settings):
    settings.KEEPSET_UNDO_S = 60
    assert told(post(one.a, one.held, "undo", submission="first")) == (200, "open", None)
    assert told(answer(one.a, one.held, "keep", submission="first")) == (409, "open", None)
    answer(one.a, one.held, "reject", FAILURE, submission="second")
    post(one.a, one.held, "undo", submission="first")
    assert seal_now(one.held).verdict == "reject"


def test_a_skip_sent_twice_counts_once_and_an_answer_from_another_tab_replaces_it(one):
    assert [post(one.a, one.held, "skip", cause="unsure").status_code for _ in "ab"] == [204, 204]
    assert ids(one.a, one, unfinished=one.held.public_id) == []
    assert answer(one.a, one.held, "keep").status_code == 200
    one.settle()
    assert (verdicts(), Skip.objects.get().active) == (["keep"], False)


def test_a_lease_lasts_until_the_last_tab_closes(one):
    def left_s():
        return (Assignment.objects.get().leased_until - timezone.now()).total_seconds()

    for tab in ("", "second"):
        desk(one.a, one.project, tab=tab)
    leave(one.a, one.project, "second")
    assert left_s() > 11
    leave(one.a, one.project, "")
    assert left_s() < 11


def test_an_expert_who_is_taken_off_the_queue_cannot_answer_late(one):
    lapse()
    take(one.b, one.project)
    release(Assignment.objects.filter(judge=one.held.judge))
    refused = answer(one.a, one.held, "keep")
    assert (refused.status_code, refused.json()["code"]) == (404, "not_found")


def test_two_against_two_is_no_majority(one):
    keep, reject = Answer(verdict="keep"), Answer(verdict="reject", failures=[FAILURE])
    assert adjudicate([keep, reject, keep, reject], one.held.rubric.definition) == (1, "split")


def test_a_builders_vote_counts_after_its_lease_lapsed_and_its_batch_was_paused(world):
    [builder] = seat(world, "seat")
    [name] = submit(world, good=1)
    [vote] = builder.lease()
    lapse()
    set_state(batch := world.intake(name).batch, Batch.State.PAUSED)
    assert builder.judge(vote).status_code == 200
    assert code_of(builder.submit(vote, answer={"verdict": "abstain"}))[1] == "already_answered"
    set_state(batch, Batch.State.RUNNING)
    world.settle()
    assert (builder.lease(), world.decided(name)) == ([], ("keep", "panel"))
