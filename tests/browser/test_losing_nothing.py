import json

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from accounts.actions import ensure_user
from batches.models import Batch
from batches.scheduling import set_state
from reviews.actions import withdraw_reviews
from reviews.models import Review
from tests.browser.seat import SUBMIT
from tests.reviewing import lapse, seal_now, take


@pytest.fixture
def seat(seat, world):
    world.add("good", 3)
    world.run()
    seat.sit()
    return seat


def reject(seat):
    seat.press("ArrowRight", "i", "ArrowRight", "o")
    seat.choose("task")
    seat.press("n")
    seat.choose("dropped it")
    seat.press("3")


def gist(answer):
    return answer.verdict, [(f.start_s, f.end_s, f.note) for f in answer.failures]


REJECTED, KEPT = ("reject", [(0.1, 0.3, "dropped it")]), ("keep", [])


def test_a_draft_survives_a_reload_and_a_double_submit_counts_once(seat):
    reject(seat)
    seat.page.reload()
    seat.sees("0.10–0.30 s")
    seat.page.wait_for_timeout(500)
    seat.submit(SUBMIT)
    assert list(map(gist, seat.answers(1))) == [REJECTED]


def test_work_done_offline_is_sent_when_the_connection_returns(seat):
    seat.allowed = ["ERR_INTERNET_DISCONNECTED"]
    seat.page.wait_for_load_state("networkidle")
    seat.page.context.set_offline(True)
    seat.submit("1")
    seat.ready()
    reject(seat)
    seat.submit()
    seat.sees("No connection. 2 answers will be sent")

    seat.page.context.set_offline(False)
    assert list(map(gist, seat.answers(2))) == [KEPT, REJECTED]
    assert seat.numbers() == [0]


def test_an_answer_whose_reply_is_lost_counts_once(seat):
    seat.allowed = ["ERR_FAILED"]
    seat.page.route("**/answer", lambda route: (route.fetch(), route.abort()), times=1)
    seat.submit("1")
    seat.sees("1 answer will be sent")
    seat.page.reload()
    assert list(map(gist, seat.answers(1))) == [KEPT]
    expect(seat.page.locator("#notices")).to_be_empty()


def test_an_answer_and_a_draft_outlive_the_login(seat):
    seat.allowed = ["401"]
    seat.page.wait_for_load_state("networkidle")
    user = ensure_user("expert")
    user.set_password("a new password")
    user.save()
    seat.submit("1")
    seat.ready()
    reject(seat)
    seat.page.get_by_role("link", name="Log in again").click()
    seat.page.get_by_label("Username").fill("expert")
    seat.page.get_by_label("Password").fill("a new password")
    seat.press("Enter")

    seat.sees("0.10–0.30 s")
    seat.submit("3")
    assert list(map(gist, seat.answers(2))) == [KEPT, REJECTED]


def test_a_submission_is_taken_back_until_it_is_sealed(seat, settings):
    seat.allowed = ["409"]
    settings.KEEPSET_UNDO_S = 60
    first = seat.assignment
    reject(seat)
    seat.submit()
    seat.sees("1 done today")
    seat.press("Control+z")
    seat.sees("0 done today")
    assert (seat.assignment, seat.assignment.state) == (first, "open")

    seat.ready()
    seat.press("End", "ArrowUp", "Delete")
    seat.submit("1")
    seat.sees("1 done today")
    first.refresh_from_db()
    assert (first.held_answer["verdict"], first.held_answer["failures"]) == KEPT

    seal_now(first)
    seat.press("u")
    seat.sees("Too late to take it back. Your earlier answer, Keep, stands.")
    expect(seat.page.get_by_role("button", name="Submit")).to_have_count(0)
    seat.press("Enter")
    expect(seat.page.locator(f"[data-assignment='{first.public_id}']")).to_have_count(0)


def test_an_answer_counts_though_the_lease_lapsed_and_the_batch_was_paused(seat, world):
    first = seat.assignment
    reject(seat)
    lapse()
    set_state(world.batches[0], Batch.State.PAUSED)
    seat.heartbeat()
    seat.sees("0 waiting")
    assert seat.assignment == first
    seat.submit()
    assert list(map(gist, seat.answers(1))) == [REJECTED]
    seat.sees("Nothing is waiting for you")


@pytest.mark.parametrize("meanwhile", ["withdrawn", "fetched ahead by a colleague"])
def test_answers_count_after_a_long_time_offline(seat, world, meanwhile):
    seat.allowed = ["ERR_INTERNET_DISCONNECTED"]
    seat.page.wait_for_load_state("networkidle")
    seat.page.context.set_offline(True)
    lapse()
    if meanwhile == "withdrawn":
        withdraw_reviews(Review.objects.all())
    else:
        take(world.client("colleague"), world.project)
    seat.submit("1")
    seat.ready()
    reject(seat)
    seat.submit()

    seat.page.context.set_offline(False)
    assert list(map(gist, seat.answers(2))) == [KEPT, REJECTED]
    expect(seat.page.locator("#notices")).to_be_empty()


def test_a_different_answer_in_a_second_tab_is_not_shown_as_submitted(seat, settings):
    settings.KEEPSET_UNDO_S = 60
    seat.allowed = ["409"]
    first, second = seat.assignment, seat.another_tab()
    seat.submit("1")
    seat.sees("submitted")
    reject(second)
    second.submit()
    second.sees("Your answer Reject did not count. You had already answered Keep.")
    expect(second.page.locator("#receipt")).to_be_empty()

    second.page.reload()
    second.sees("0.10–0.30 s · dropped it")
    assert gist(seal_now(first)) == KEPT
    second.page.get_by_role("button", name="Dismiss").click()
    expect(seat.page.locator("#notices")).to_be_empty()


def test_answers_from_two_tabs_while_offline_do_not_replace_each_other(seat):
    seat.allowed = ["ERR_INTERNET_DISCONNECTED", "409"]
    second = seat.another_tab()
    seat.page.context.set_offline(True)
    seat.submit("1")
    reject(second)
    second.submit()
    second.sees("2 answers will be sent")
    seat.page.context.set_offline(False)
    assert list(map(gist, seat.answers(1))) == [KEPT]
    for tab in (seat, second):
        tab.sees("Your answer Reject did not count")
        expect(tab.page.locator(".refusal")).to_have_count(1)


def test_closing_a_second_tab_leaves_the_first_its_lease(seat):
    second = seat.another_tab()

    def left_s():
        return (seat.assignment.leased_until - timezone.now()).total_seconds()

    def close(tab):
        with tab.page.expect_response("**/leave*"):
            tab.page.evaluate("dispatchEvent(new Event('pagehide'))")

    close(second)
    assert left_s() > 11
    close(seat)
    assert left_s() < 11


def test_a_take_back_while_offline_is_not_claimed_and_the_new_answer_stays(seat, settings):
    seat.allowed = ["ERR_INTERNET_DISCONNECTED", "409"]
    settings.KEEPSET_UNDO_S = 60
    first = seat.assignment
    seat.submit("1")
    seat.sees("1 done today")
    seat.page.context.set_offline(True)
    seat.press("u")
    seat.sees("Keep is not taken back yet")
    seal_now(first)
    seat.press("w")
    seat.choose("task")
    seat.press("3")
    seat.submit()

    seat.page.context.set_offline(False)
    seat.sees("Your answer Reject did not count. Your earlier answer, Keep, stands.")
    seat.sees("Task not completed · high · whole episode")
    expect(seat.page.locator("#receipt")).to_be_empty()
    assert list(map(gist, seat.answers(1))) == [KEPT]


def test_taking_back_twice_while_offline_leaves_the_last_answer(seat, settings):
    seat.allowed = ["ERR_INTERNET_DISCONNECTED"]
    settings.KEEPSET_UNDO_S = 60
    first = seat.assignment
    seat.submit("1")
    seat.sees("1 done today")
    seat.page.context.set_offline(True)
    seat.press("u", "n")
    seat.choose("second")
    seat.submit()
    seat.press("u", "n", "End")
    seat.choose(" and third")
    seat.submit(SUBMIT)

    seat.page.context.set_offline(False)
    seat.sees("submitted")
    assert seal_now(first).evidence == "second and third"
    expect(seat.page.locator("#notices")).to_be_empty()


def test_a_double_submit_after_a_take_back_leaves_the_next_episode_alone(seat, settings):
    settings.KEEPSET_UNDO_S = 60
    first = seat.assignment
    seat.submit("1")
    seat.sees("1 done today")
    begun = seat.assignment
    seat.press("1", "u", "w")
    seat.choose("task")
    seat.press("3")
    seat.sees("0 done today")
    seat.page.evaluate("""() => {
      const press = { key: 'Enter', ctrlKey: true, bubbles: true };
      for (const _ of 'ab') document.body.dispatchEvent(new KeyboardEvent('keydown', press));
    }""")
    assert seat.assignment == begun
    seat.sees("1 done today")
    expect(seat.page.locator("#receipt")).to_contain_text("Rejectsubmitted")
    assert seal_now(first).verdict == "reject"


def test_a_draft_that_cannot_count_stays_on_screen_and_then_in_a_notice(seat, world):
    first = seat.assignment
    reject(seat)
    lapse()
    world.labels[first.episode.name] = "keep,"
    world.run()
    seat.heartbeat()
    seat.sees("This episode no longer needs your answer.")
    seat.press(SUBMIT)
    assert seat.assignment == first
    seat.sees("0.10–0.30 s")

    seat.page.reload()
    seat.sees("An answer that you began was not submitted")
    seat.sees("0.10–0.30 s · dropped it")
    assert (seat.assignment != first, seat.answers(0)) == (True, [])


@pytest.mark.parametrize("trouble", ["a proxy's 404", "another login"])
def test_an_answer_waits_until_it_reaches_the_server_as_its_expert(seat, world, trouble):
    seat.allowed = ["404", "401"]
    seat.page.wait_for_load_state("networkidle")
    if trouble == "another login":
        seat.log_in(world.client("colleague"))
    else:
        seat.page.route("**/answer", lambda route: route.fulfill(status=404, body="No backend"))
    seat.submit("1")
    seat.sees("1 answer will be sent")

    seat.page.unroute("**/answer")
    seat.log_in(world.client())
    seat.heartbeat()
    assert list(map(gist, seat.answers(1))) == [KEPT]


def test_an_answer_that_an_earlier_release_left_unsent_is_sent(seat):
    id = str(seat.assignment.public_id)
    letter = {"stamp": 0.5, "id": id, "url": f"/review/{id}/", "action": "answer"}
    letter["body"] = {"answer": {"verdict": "keep"}, "seconds": 3}
    store = seat.page.locator("#workstation").get_attribute("data-store")
    stored = [f"keepset:{store}:outbox", json.dumps([letter])]
    seat.page.evaluate("([name, value]) => localStorage.setItem(name, value)", stored)
    seat.page.reload()
    assert list(map(gist, seat.answers(1))) == [KEPT]
