import io
import re
from datetime import timedelta

import av
import pytest
from click.testing import CliRunner
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from accounts.actions import ensure_project, ensure_user
from accounts.models import Role
from contests.models import Panel
from judgments.models import Assignment, Judgment
from keepset.cli import main
from tests.footage import scene, write_video
from tests.reviewing import answer, take
from tests.world import EVIDENCE


def raw(response):
    body = b"".join(response.streaming_content) if response.streaming else response.content
    return response.serialize_headers() + body


@pytest.fixture
def waiting(world):
    world.add("good", 2)
    world.run()
    return world


def test_an_escalation_goes_blind_through_the_review_page_to_a_signed_record(world):
    world.add_gold()
    [name] = world.add("unsure")
    write_video(world.data / f"{name}.mp4", scene(10, seed=77), tags={"title": name})
    world.enter()
    world.run()
    client, seen = world.client(), []

    def fetch(url):
        response = client.get(url)
        seen.append(raw(response))
        return response

    fetch("/")
    page = fetch(fetch(reverse("queue", args=[world.project.public_id])).url)
    [video] = re.findall(r'src="([^"]+\.mp4)"', page.text)
    assert fetch(video).status_code == 200
    failure = {"reason": "task_not_completed", "start_s": 0.2, "end_s": 0.6, "note": "it fell"}
    submitted = answer(client, take(client, world.project), "reject", failure)
    seen.append(raw(submitted))
    assert "Nothing is waiting" in fetch(submitted.url).text

    version = Panel.objects.get().seats.get().version
    secrets = [name, "source-", EVIDENCE, "abstain", version.name, version.digest, "no_consensus"]
    assert [secret for secret in secrets for body in seen if secret.encode() in body] == []

    world.run()
    signed = world.intake(name).decision.record.statement["predicate"]
    assert (signed["verdict"], signed["decided_by"]) == ("reject", "expert")
    assert signed["expert_asked_because"] == "no_consensus"
    vote, word = signed["judgments"]
    assert (vote["verdict"], word["failures"][0]["start_s"]) == ("abstain", 0.2)
    assert word["judge"] == str(ensure_user("expert").public_id)
    assert "it fell" not in str(signed)
    bundle, key = world.out / "bundle.zip", world.out / "public.pem"
    verified = CliRunner().invoke(main, f"verify {bundle} --key {key} --data {world.data}")
    assert verified.exit_code == 0, verified.output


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
        ("reject", [{"reason": "task_not_completed", "end_s": 99}], "past the episode"),
    ],
)
def test_an_answer_that_cannot_stand_is_explained(waiting, verdict, failures, explanation):
    client = waiting.client()
    response = answer(client, take(client, waiting.project), verdict, *failures)
    assert (response.status_code, explanation in response.text) == (400, True)
    assert not Judgment.objects.exists()


def test_a_double_submit_counts_once(waiting):
    client = waiting.client()
    assignment = take(client, waiting.project)
    answer(client, assignment, "keep")
    answer(client, assignment, "keep")
    assert Judgment.objects.count() == 1


def test_two_experts_get_different_episodes_until_a_lease_lapses(waiting):
    first, second, third = (waiting.client(name) for name in ("a", "b", "c"))
    held = take(first, waiting.project)
    assert take(first, waiting.project) == held
    assert take(second, waiting.project) != held
    assert take(third, waiting.project) is None

    Assignment.objects.filter(pk=held.pk).update(leased_until=timezone.now() - timedelta(1))
    assert take(third, waiting.project) == held
    assert answer(first, held, "keep").status_code == 404


def test_a_file_that_changed_since_import_is_not_offered(waiting):
    changed, sound = waiting.tasks
    write_video(waiting.data / f"{changed}.mp4", scene(10, seed=50))
    assert take(waiting.client("a"), waiting.project).episode.name == sound
    assert take(waiting.client("b"), waiting.project) is None


def test_pages_are_for_their_role_in_their_project_alone(waiting):
    expert = waiting.client()
    assignment, project = take(expert, waiting.project).public_id, waiting.project.public_id
    outsider = Client()
    outsider.force_login(ensure_user("outsider"))
    ensure_project("elsewhere", actor=ensure_user("outsider"))
    clients = {
        "expert": expert,
        "customer": waiting.client("customer", Role.CUSTOMER),
        "builder": waiting.client("builder", Role.BUILDER),
        "outsider": outsider,
    }
    pages = {
        reverse("queue", args=[project]): "expert",
        reverse("review", args=[assignment]): "expert",
        reverse("review-video", args=[assignment, 0]): "expert",
        reverse("project", args=[project]): "customer",
        reverse("decisions", args=[waiting.batches[0].public_id]): "customer",
        reverse("bundle", args=[waiting.batches[0].public_id]): "customer",
    }
    for url, role in pages.items():
        statuses = {
            who: client.get(url, follow=True).status_code for who, client in clients.items()
        }
        assert statuses == {who: 200 if who == role else 404 for who in clients}, url
        assert Client().get(url).url.startswith("/login/")


def test_an_instruction_with_markup_stays_text(world):
    world.add("<img src=x onerror=alert(1)>")
    world.run()
    page = world.client().get(reverse("queue", args=[world.project.public_id]), follow=True)
    assert "&lt;img src=x" in page.text
    assert "<img src=x" not in page.text
