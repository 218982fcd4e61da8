import io
from datetime import timedelta

import av
import numpy as np
import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from accounts.actions import ensure_user
from jobs.models import Job
from judgments.actions import seal
from judgments.models import Assignment, Judgment
from judgments.signals import envelope
from reviews.models import Skip
from tests.footage import scene, write_video
from tests.reviewing import answer, desk, post, take


def lapse(**field):
    Assignment.objects.update(**{name: timezone.now() - past for name, past in field.items()})


def test_a_clip_is_served_whole_and_by_range(waiting):
    client = waiting.client()
    url = reverse("review-video", args=[take(client, waiting.project).public_id, 0])
    whole = b"".join(client.get(url).streaming_content)
    assert len(list(av.open(io.BytesIO(whole)).decode(video=0))) == 10

    part = client.get(url, headers={"Range": "bytes=10-19"})
    assert (part.status_code, part["Content-Range"]) == (206, f"bytes 10-19/{len(whole)}")
    assert b"".join(part.streaming_content) == whole[10:20]
    assert client.get(url, headers={"Range": f"bytes={len(whole)}-"}).status_code == 416


@pytest.mark.parametrize(
    ("verdict", "failures", "explanation"),
    [
        ("keep", [{"reason": "task_not_completed"}], "cannot be kept"),
        ("reject", [], "Give a reason"),
        ("abstain", [], "skip the episode"),
        ("maybe", [], "answer.verdict"),
        ("reject", [{"reason": "gremlins"}], "gremlins"),
        ("reject", [{"reason": "task_not_completed", "end_s": 99}], "past the episode"),
    ],
)
def test_an_answer_that_cannot_stand_is_explained(waiting, verdict, failures, explanation):
    client = waiting.client()
    assignment = take(client, waiting.project)
    response = answer(client, assignment, verdict, *failures)
    assert (response.status_code, explanation in response.text) == (400, True)
    assert take(client, waiting.project) == assignment


def test_a_double_submit_counts_once_before_and_after_it_is_sealed(waiting):
    client = waiting.client()
    assignment = take(client, waiting.project)
    statuses = [answer(client, assignment, "keep").status_code for _ in range(2)]
    waiting.settle()
    statuses.append(answer(client, assignment, "keep").status_code)
    waiting.settle()
    assert (statuses, Judgment.objects.count()) == ([200] * 3, 1)


def test_an_answer_can_be_taken_back_until_it_is_sealed(waiting, settings):
    settings.KEEPSET_UNDO_S = 60
    client = waiting.client()
    assignment = take(client, waiting.project)
    assert answer(client, assignment, "keep").json()["undo_s"] == pytest.approx(60, abs=30)
    seal(assignment.pk)
    assert not Judgment.objects.exists()

    assert post(client, assignment, "undo").json()["id"] == str(assignment.public_id)
    answer(client, assignment, "reject", {"reason": "task_not_completed"})
    lapse(held_until=timedelta(seconds=1))
    Job.objects.update(due_at=timezone.now())
    waiting.settle()
    assert waiting.decided(assignment.episode.name) == ("reject", "expert")
    assert post(client, assignment, "undo").json()["state"] == "final"


def test_two_experts_get_different_episodes_until_a_lease_lapses(waiting):
    first, second, third = (waiting.client(name) for name in ("a", "b", "c"))
    held = take(first, waiting.project)
    assert take(first, waiting.project) == held
    assert take(second, waiting.project) != held
    assert take(third, waiting.project) is None

    Assignment.objects.filter(pk=held.pk).update(leased_until=timezone.now() - timedelta(1))
    assert take(third, waiting.project).episode == held.episode


def test_a_lease_renews_while_the_expert_works_and_returns_when_they_leave(waiting):
    client = waiting.client()
    held = take(client, waiting.project)
    lapse(leased_until=timedelta(hours=1))
    assert take(client, waiting.project).leased_until > timezone.now() + timedelta(minutes=1)

    client.post(reverse("review-leave", args=[waiting.project.public_id]))
    held.refresh_from_db()
    assert held.leased_until < timezone.now() + timedelta(seconds=11)


def test_broken_playback_is_no_judgment_and_the_episode_goes_to_another(waiting):
    first, second = waiting.client("a"), waiting.client("b")
    broken = take(first, waiting.project)
    assert post(first, broken, "skip").status_code == 400
    assert post(first, broken, "skip", cause="playback", note="black").status_code == 204
    waiting.settle()

    assert (Judgment.objects.count(), Skip.objects.get().cause) == (0, "playback")
    assert take(first, waiting.project) != broken
    assert take(second, waiting.project).episode == broken.episode


def test_an_expert_can_have_what_they_skipped_back(waiting):
    client = waiting.client()
    while assignment := take(client, waiting.project):
        post(client, assignment, "skip", cause="unsure")
    assert desk(client, waiting.project)["skipped"] == 2
    client.post(reverse("review-unskip", args=[waiting.project.public_id]))
    assert desk(client, waiting.project)["waiting"] == 2


def test_an_answer_outlives_an_expired_login(waiting):
    waiting.client()
    client = Client(enforce_csrf_checks=True)
    client.force_login(ensure_user("expert"))

    def with_token(url, body=None):
        token = client.cookies["csrftoken"].value if "csrftoken" in client.cookies else ""
        headers = {"X-CSRFToken": token}
        return client.post(url, body, content_type="application/json", headers=headers)

    page = reverse("queue", args=[waiting.project.public_id])
    client.get(page)
    url = with_token(page + "next").json()["assignments"][0]["url"] + "answer"
    body = {"answer": {"verdict": "keep"}}
    assert client.post(url, body, content_type="application/json").status_code == 403
    client.logout()
    assert with_token(url, body).json()["code"] == "logged_out"

    client.force_login(ensure_user("expert"))
    client.get(page)
    assert with_token(url, body).status_code == 200


def test_a_file_that_changed_since_import_is_not_offered(waiting):
    changed, sound = waiting.tasks
    write_video(waiting.data / f"{changed}.mp4", scene(10, seed=50))
    assert take(waiting.client("a"), waiting.project).episode.name == sound
    assert take(waiting.client("b"), waiting.project) is None


@given(st.lists(st.floats(-1e6, 1e6), min_size=8, max_size=200), st.integers(1, 4))
def test_a_thinned_plot_keeps_its_extremes_and_its_order(series, stretches):
    times, values = np.arange(len(series), dtype=float), np.array(series)[:, None]
    thin_times, thin = envelope(times, values, stretches)
    assert (thin.min(), thin.max()) == (values.min(), values.max())
    assert (thin_times[0], thin_times[-1]) == (times[0], times[-1])
    assert (np.diff(thin_times) >= 0).all()


def test_an_answer_given_while_the_file_was_away_decides_once_it_is_back(waiting):
    client = waiting.client()
    assignment = take(client, waiting.project)
    path = waiting.data / f"{assignment.episode.name}.mp4"
    original = path.read_bytes()
    write_video(path, scene(10, seed=77))
    waiting.run()
    answer(client, assignment, "keep")
    waiting.settle()

    path.write_bytes(original)
    waiting.run()
    assert waiting.table()[assignment.episode.name]["verdict"] == "keep"
