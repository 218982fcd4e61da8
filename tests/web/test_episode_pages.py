import io
import zipfile

from django.test import Client
from django.urls import reverse
from PIL import Image

from accounts.actions import ensure_user, make_token
from accounts.models import Role
from batches.gold import draw_gold, freeze_finished_prefix
from batches.models import Batch, IntakeSummary
from judgments.models import Judgment
from keepset.cli.summary import show
from reviews.models import Exposure, Gold
from tests.auditing import review, seat, submit, vote
from tests.reviewing import answer_truthfully

MARKUP = "=<img src=x onerror='alert(1)'>"
REJECT = {"verdict": "reject", "reasons": ["task_not_completed"]}


def logged_in(name):
    user = ensure_user(name)
    client = Client(headers={"Authorization": f"Bearer {make_token('test', actor=user)}"})
    client.force_login(user)
    return client


def person(world, name, *roles):
    world.client(name, *roles)
    return logged_in(name)


def url(world, name=None):
    digest = f"{world.intake(name).episode.digest}/" if name else ""
    return f"/projects/{world.project.public_id}/episodes/{digest}"


def api(world, name=None):
    return f"/api/v1{url(world, name)}".rstrip("/")


def listed(client, world, **wanted):
    return [row.name for row in client.get(url(world), wanted).context["rows"]]


def test_the_grid_and_its_neighbours_go_worst_first_within_the_filter(world):
    [kept] = world.add("good", label="keep,", group="monday")
    [rejected] = world.add("bad", label="reject,task_not_completed")
    [pending] = world.add(MARKUP)
    world.run(no_round=True)
    client = person(world, "lead", Role.CUSTOMER)

    assert listed(client, world) == [rejected, pending, kept]
    assert listed(client, world, reason="task_not_completed") == [rejected]
    assert listed(client, world, reason="task") == []
    assert listed(client, world, session="(none)") == [rejected, pending]
    assert listed(client, world, q="GOOD", verdict="") == [kept]
    assert "Cannot filter by batch" in client.get(url(world), {"batch": "x"}, follow=True).text
    for wanted, after in (({}, world.intake(kept).episode.digest), ({"session": "(none)"}, None)):
        page = client.get(url(world, pending), wanted)
        before = world.intake(rejected).episode.digest
        assert (page.context["previous"], page.context["next"]) == (before, after)
    for page in (client.get(url(world, pending)), client.get(url(world), {"task": MARKUP})):
        assert "&lt;img src=x" in page.text
        assert "<img src=x" not in page.text
    answer = client.get(api(world), {"offset": 1, "limit": 1}).json()
    assert (answer["total"], [row["name"] for row in answer["episodes"]]) == (3, [pending])

    picture = client.get(url(world, kept) + "thumbnail.jpg")
    assert Image.open(io.BytesIO(picture.getvalue())).format == "JPEG"
    (world.data / f"{pending}.mp4").write_bytes(b"gone")
    assert client.get(url(world, pending) + "thumbnail.jpg").url.endswith("no-picture.svg")
    bundle = zipfile.ZipFile(io.BytesIO(client.get(url(world, kept) + "bundle.zip").getvalue()))
    assert "records.jsonl" in bundle.namelist()
    assert client.get(url(world, pending) + "bundle.zip").status_code == 404


def test_rulings_are_confirmed_by_count_can_be_lifted_and_make_no_gold(world):
    names = world.add("good", 3)
    world.run()
    client, many = person(world, "lead", Role.CUSTOMER), url(world) + "rule"
    one = url(world, names[0]) + "rule"

    assert "no ruling to lift" in client.post(one, {"verdict": "lift"}).text
    refused = client.post(one, {**REJECT, "verdict": "keep", "note": "still here"})
    assert refused.status_code == 400
    assert "still here" in refused.text
    page = client.post(one, {**REJECT, "note": MARKUP}, follow=True)
    assert "Decided by customer" in page.text
    assert "<img src=x" not in page.text

    assert "Decide 2 episodes" in client.post(f"{many}?verdict=pending", {"scope": "all"}).text
    confirmed = {"scope": "all", "verdict": "keep", "count": 2}
    assert "has changed" in client.post(many, confirmed).text
    assert Judgment.objects.count() == 1
    client.post(f"{many}?verdict=pending", confirmed)
    world.settle()
    assert [world.decided(name)[0] for name in names] == ["reject", "keep", "keep"]
    assert not Gold.objects.exists()

    def post(path, **body):
        return client.post(f"{path}/rule", body, content_type="application/json")

    story = post(api(world, names[0]), verdict="lift").json()
    assert [event["verdict"] for event in story["history"]] == ["reject", "pending"]
    for vague in ({}, {"filter": {"verdikt": "keep"}}, {"filter": {"rig": ""}}):
        assert post(api(world), verdict="lift", **vague).status_code == 400
    assert post(api(world), verdict="lift", filter={}).json() == {"count": 2, "passed_over": 0}
    world.settle()
    assert set(IntakeSummary.objects.values_list("verdict", flat=True)) == {"pending"}


def test_a_run_says_that_its_batch_is_paused(world, capsys):
    world.add("good")
    world.run()
    client, [batch] = person(world, "lead", Role.CUSTOMER), world.batches
    steer = f"/projects/{world.project.public_id}/batches/{batch.public_id}/steer"
    assert client.post(steer, {"action": "delete"}).status_code == 400
    client.post(steer, {"action": "urgent"})
    assert client.post(steer, {"action": "pause", "next": "//elsewhere"}).url in steer
    assert Batch.objects.values_list("state", "urgent").get() == ("paused", True)
    assert 'value="resume"' in client.get(url(world), {"batch": batch.public_id}).text
    show(world.run(), world.out)
    said = capsys.readouterr().out
    assert "is paused" in said
    assert "Experts decide" not in said


def test_to_an_expert_a_keep_drawn_for_gold_looks_like_any_pending_episode(world):
    [builder] = seat(world, "seat")
    builder.says["odd"] = "abstain"
    checked, escalated = submit(world, good=1, odd=1)
    vote(world, builder)
    intake = world.intake(checked)
    draw_gold(intake.batch, 2)
    world.settle()
    lead = person(world, "lead", Role.CUSTOMER)
    both = person(world, "both", Role.CUSTOMER, Role.EXPERT)

    assert listed(lead, world, decided_by="panel") == [checked]
    assert len(lead.get(api(world, checked)).json()["judgments"]) == 1
    assert lead.get(api(world, escalated)).json()["judgments"] == []
    assert listed(both, world, decided_by="panel") == []
    page = both.get(url(world), {"batch": intake.batch.public_id})
    assert page.context["counts"] == {"reject": 0, "rework": 0, "pending": 2, "keep": 0}
    assert {checked, escalated} <= set(listed(both, world, verdict="pending"))
    for name in (checked, escalated):
        story = both.get(api(world, name)).json()
        assert story["episode"]["verdict"] == "pending"
        assert story["judgments"] == story["history"] == story["failures"] == []
        assert both.get(url(world, name)).context["record"] is None
        assert both.get(url(world, name) + "bundle.zip").status_code == 404
        assert "blind check" in both.post(url(world, name) + "rule", REJECT).text

    review(world)
    judgments = both.get(url(world, checked)).context["detail"].judgments
    assert [(one.source, one.decides) for one in judgments] == [
        ("evaluator", False),
        ("expert", True),
    ]


def test_history_names_the_version_that_a_decision_was_signed_under(world):
    [name] = world.add("good", label="keep,")
    world.rubric += "task: Stack the cups.\n"
    world.run()
    world.rubric = world.rubric.replace("the cups", "all of the cups")
    world.run(clarification=True)
    assert world.intake(name).rubric.number == 2
    history = person(world, "lead", Role.CUSTOMER).get(api(world, name)).json()["history"]
    assert [event["rubric"] for event in history] == [1]


def panel_asks_rework(world):
    [builder] = seat(world, "seat")
    [name] = submit(world, bad=1)
    vote(world, builder)
    intake = world.intake(name)
    assert intake.decision.decided_by == "panel"
    IntakeSummary.objects.filter(pk=intake.pk).update(verdict="rework")
    return intake, reverse("fix", args=[world.project.public_id, intake.episode.digest])


def test_the_label_of_one_who_saw_the_panels_word_is_never_held_out_gold(world):
    intake, fix = panel_asks_rework(world)
    name, project = intake.episode.name, world.project.public_id
    both = person(world, "both", Role.CUSTOMER, Role.EXPERT)
    lists = [reverse(route, args=[project]) for route in ("rework", "api-rework")]
    for seen in (*lists, fix, api(world, name), url(world, name)):
        Exposure.objects.all().delete()
        assert both.get(seen).status_code == 200
        assert Exposure.objects.get().episode == intake.episode

    draw_gold(intake.batch, 1)
    world.settle()
    answer_truthfully(both, world)
    freeze_finished_prefix(intake.batch, actor=None)

    assert world.decided(name) == ("reject", "expert")
    assert not Gold.objects.filter(episode=intake.episode).exists()


def test_the_rework_pages_hide_a_panels_word_from_an_expert_who_is_to_check_it(world):
    intake, fix = panel_asks_rework(world)
    both = person(world, "both", Role.CUSTOMER, Role.EXPERT)
    draw_gold(intake.batch, 1)
    world.settle()
    project = [world.project.public_id]

    page = both.get(fix)
    assert not page.context["marks"]
    assert 'class="badge pending"' in page.text
    assert "blind check" in both.post(fix).text
    assert both.get(reverse("rework", args=project)).context["total"] == 0
    assert both.get(reverse("api-rework", args=project)).json()["total"] == 0
    assert both.get(url(world, intake.episode.name)).status_code == 200
    assert not Exposure.objects.exists()
    assert person(world, "lead", Role.CUSTOMER).get(fix).context["marks"]
