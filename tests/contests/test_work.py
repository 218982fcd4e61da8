"""Leases, links and answers."""

import io
from datetime import timedelta

import av
import pytest
from django.test import Client
from django.utils import timezone
from PIL import Image
from rest_framework.throttling import UserRateThrottle

from episodes.formats import open_dataset
from evaluators import links, media
from judgments.models import Assignment, Judgment, Pulse
from judgments.tracks import Tracks
from tests import egocentric
from tests.building import Builder, code_of
from tests.footage import number_of

KEEP = {"verdict": "keep"}


@pytest.fixture
def builder(world, small):
    builder = Builder(world)
    builder.entry = builder.enter(small).json()
    return builder


def test_links_give_clips_exact_frames_signals_and_measurements_with_no_token(builder):
    episode, anyone = builder.lease(1)[0]["episode"], Client()
    [camera] = episode["cameras"]
    clip = anyone.get(camera["clip"], headers={"Accept": "video/mp4"})
    assert len(list(av.open(io.BytesIO(b"".join(clip.streaming_content))).decode(video=0))) == 10
    assert anyone.get(camera["times"]).json()["times"][:2] == [0, 0.1]
    stills = [anyone.get(camera["frame"].format(frame=n)).content for n in range(10)]
    pictures = [av.VideoFrame.from_image(Image.open(io.BytesIO(still))) for still in stills]
    assert [number_of(picture) for picture in pictures] == list(range(10))
    assert anyone.get(camera["frame"].format(frame=10)).status_code == 404
    assert anyone.get(episode["signals"]).json() == {"signals": []}
    assert anyone.get(episode["measurements"]).json()["summary"]["duration_s"] == 1


def test_a_frame_has_tracks_drawn_on_it_only_when_they_are_asked_for(
    builder, monkeypatch, tmp_path
):
    egocentric.write_egodex(tmp_path / "worn/0", egocentric.take(seconds=0.5))
    [worn] = open_dataset(tmp_path / "worn").episodes
    url = builder.lease(1)[0]["episode"]["cameras"][0]["frame"].format(frame=3)
    plain = Client().get(url).content
    assert Client().get(url, {"tracks": "true"}).content == plain
    monkeypatch.setattr(media, "tracks_of", lambda _: Tracks(worn))
    assert Client().get(url, {"tracks": "false"}).content == plain
    drawn = Client().get(url, {"tracks": "true"})
    assert (drawn.status_code, drawn.content == plain) == (200, False)
    assert Client().get(url, {"tracks": "perhaps"}).status_code == 400


def test_a_link_ends_with_its_hour_or_its_assignment(builder, monkeypatch):
    [assignment] = builder.lease(1)
    url = assignment["episode"]["signals"]
    with monkeypatch.context() as later:
        later.setattr(links, "LINK_LIFE", timedelta(seconds=-1))
        assert code_of(builder.get(url)) == (409, "link_expired", None)
    assert builder.get(url).status_code == 200
    builder.submit(assignment, answer=KEEP)
    assert code_of(builder.get(url)) == (409, "link_expired", None)


def test_a_version_that_reads_no_measurements_gets_none_and_outlives_an_upgrade(
    builder, small, monkeypatch
):
    reader = builder.digest
    builder.digest = builder.register("eyes only", reads_measurements=False).json()["digest"]
    builder.enter(small)
    monkeypatch.setattr("evaluators.queries.view_version", lambda: "upgraded")
    episode = builder.lease(1)[0]["episode"]
    assert episode["measurements"] is None
    assert builder.get(episode["signals"].replace("signals", "measurements")).status_code == 404
    assert code_of(builder.post(f"versions/{reader}/lease"))[1] == "version_outdated"


def test_a_lapsed_lease_is_offered_again_unless_a_heartbeat_renews_it(builder):
    kept, *dropped = builder.lease()
    assert builder.lease() == []
    Assignment.objects.update(leased_until=timezone.now())
    beat = builder.post(f"versions/{builder.digest}/heartbeat", assignments=[kept["id"]]).json()
    assert [one["id"] for one in beat["assignments"]] == [kept["id"]]
    assert [one["id"] for one in builder.lease()] == [one["id"] for one in dropped] != []


def test_an_answer_sent_twice_counts_once_and_cannot_be_changed(builder):
    [assignment] = builder.lease(1)
    assert [builder.submit(assignment, answer=KEEP).status_code for _ in "ab"] == [200, 200]
    assert code_of(builder.submit(assignment, error="crashed"))[1] == "already_answered"
    assert Judgment.objects.get(source="evaluator").verdict == "keep"


def test_a_refusal_has_a_stable_code_and_names_the_field(builder):
    [assignment] = builder.lease(1)
    late = {"reason": "task_not_completed", "end_s": 9}
    for body, expected in [
        ({"answer": {"verdict": "maybe"}}, (400, "invalid", "answer.verdict")),
        (
            {"answer": {"verdict": "reject", "failures": [{"reason": "gremlins"}]}},
            (400, "invalid", "answer.failures.0.reason"),
        ),
        (
            {"answer": {"verdict": "reject", "failures": [late]}},
            (400, "invalid", "answer.failures.0.end_s"),
        ),
        ({}, (400, "invalid", None)),
        ({"answer": KEEP, "version": "0" * 64}, (409, "wrong_version", "version")),
        ({"answer": KEEP | {"evidence": "x" * 3_000_000}}, (413, "too_large", None)),
    ]:
        assert code_of(builder.submit(assignment, **body)) == expected
    assert code_of(builder.register("x", settings={"a": "\0"})) == (400, "invalid", "settings")
    assert code_of(builder.register("x", settings={"a": 2**60})) == (400, "invalid", "settings")
    assert code_of(builder.get("nothing")) == (404, "not_found", None)
    assert code_of(Client().get("/api/v1/contests")) == (401, "not_authenticated", None)
    assert builder.submit(assignment, answer=KEEP).status_code == 200


def test_too_many_requests_are_told_when_to_come_back(builder, monkeypatch):
    monkeypatch.setattr(UserRateThrottle, "THROTTLE_RATES", {"user": "1/minute"})
    builder.get("me")
    refused = builder.get("me")
    assert (code_of(refused)[:2], "Retry-After" in refused) == ((429, "throttled"), True)


def test_a_run_ends_at_its_deadline_with_the_rest_as_errors(builder, world):
    first, second = builder.lease(2)
    builder.judge(first)
    Assignment.objects.update(deadline=timezone.now())
    assert code_of(builder.judge(second))[1] == "too_late"
    world.settle()
    entry = builder.get(f"entries/{builder.entry['id']}").json()
    assert (entry["state"], entry["scorecard"]["errors"]) == ("scored", entry["of"] - 1)


def test_time_in_which_the_server_was_down_does_not_count_against_a_deadline(builder, world):
    hour, now = timedelta(hours=1), timezone.now()
    Assignment.objects.update(offered_at=now - 4 * hour, deadline=now - hour)
    Pulse.objects.update(at=now - 3 * hour)
    world.settle()
    deadlines = Assignment.objects.filter(state="open").values_list("deadline", flat=True)
    assert [round((deadline - now) / hour) for deadline in deadlines] == [2] * builder.entry["of"]


@pytest.mark.parametrize("when", ["before the lease", "after the lease"])
def test_a_fault_of_ours_costs_no_attempt_and_gives_no_feedback(builder, world, small, when):
    file = world.data / f"{Assignment.objects.first().episode.name}.mp4"
    leased = builder.lease() if when == "after the lease" else []
    file.rename(aside := world.folder / "aside")
    for assignment in leased:
        if builder.get(assignment["episode"]["signals"]).status_code == 200:
            builder.judge(assignment)
    builder.work()
    world.settle()

    entry = builder.get(f"entries/{builder.entry['id']}").json()
    assert (entry["state"], entry["scorecard"]) == ("void", None)
    assert code_of(builder.enter(small))[1] == "our_fault"
    assert builder.get(f"contests/{small.public_id}").json()["attempts_left"] == 2
    aside.rename(file)
    assert builder.compete(small)["state"] == "scored"
