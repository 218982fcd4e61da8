import pytest
from playwright.sync_api import expect

from accounts.actions import ensure_user
from judgments.models import Assignment
from tests.browser.seat import SUBMIT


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

    Assignment.objects.filter(pk=first.pk).update(state="answered")
    seat.press("u")
    seat.sees("Too late to take it back")
    expect(seat.page.locator(f"[data-assignment='{first.public_id}']")).to_have_count(0)


def test_an_expert_is_told_when_their_episode_was_withdrawn(seat):
    seat.allowed = ["409", "404"]
    withdrawn = seat.assignment
    Assignment.objects.filter(pk=withdrawn.pk).update(state="withdrawn")
    seat.submit("1")
    seat.sees("Your last answer was not accepted")
    assert seat.assignment != withdrawn
