import csv
import io
import json

from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.models import Role
from evaluators.models import Annotated, Proposal
from judgments.models import Judgment
from reviews.actions import request_review
from reviews.models import Exposure, Gold
from tests.reviewing import answer, take
from tests.web.advising import ANNOTATION, FAILURE, MARKUP, SAYS, advised, page_of, reader
from tests.web.labelling import customer, read, url, words

PHASE = ANNOTATION["phases"][0]


def fetch(client, advice, name):
    return b"".join(client.get(f"{advice.url}files/{name}").streaming_content).decode()


def table(client, advice, name):
    return list(csv.DictReader(io.StringIO(fetch(client, advice, name))))


def save(client, page, supersedes, **spans):
    body = {"supersedes": supersedes.pk, "spans": spans}
    return client.post(f"{page}correct", body, content_type="application/json")


def test_only_a_customer_who_has_agreed_sees_advice(world):
    world.add("good")
    [bad] = world.add("bad")
    world.run()
    assert "--advise" in read(world, "advice")
    advice = advised(world)
    page, first = page_of(world, advice, bad), Annotated.objects.get()
    files = [f"{advice.url}files/{name}" for name in ("advice.csv", "annotations.jsonl")]
    showing = [advice.url, page, *files]
    digest = world.intake(bad).episode.digest
    feeds = [url(world, "episode-signals", digest), url(world, "episode-times", digest, 0)]

    boss = customer(world)
    assert "reject" not in read(world, "advice")
    for address in showing:
        asked = words(boss.get(address))
        assert "no longer blind" in asked
        assert not any(
            word in asked for word in ("reject", "task_not_completed", "not completed", bad)
        )
    assert save(boss, page, first, phases=[]).status_code == 404
    assert not Exposure.objects.exists()

    assert "Rank 1 of 2" in words(boss.post(page, follow=True))
    assert list(Exposure.objects.values_list("person__username", flat=True)) == ["boss"] * 2
    assert [boss.get(address).status_code for address in feeds] == [200, 200]
    assert "Would reject 1" in words(customer(world).get(advice.url))
    assert "no longer blind" in words(world.client("mate", Role.CUSTOMER).get(advice.url))


def test_the_list_and_files_rank_the_worst_first_and_follow_the_latest_try(world):
    [good], [bad], [odd], _ = (world.add(task) for task in ("good", "bad", "odd", "slow"))
    world.run()
    advised(world, {"good": "refused", "bad": "refused", "odd": "refused", "slow": "refused"})
    advice = advised(world, {**SAYS, "odd": "timeout"})
    boss = reader(world, advice)

    listed = words(boss.get(advice.url))
    assert "Abstained 0 Errors 2 Unanswered 1 Model spend $1.75" in listed
    assert "2 2 1 $1.75" in read(world, "advice")
    assert f"1 {bad} reject Task not completed high {MARKUP} =tray 0.70 2 {odd} error" in listed
    assert bad not in words(boss.get(advice.url, {"verdict": "keep"}))
    rows = table(boss, advice, "advice.csv")
    assert [rows[0]["episode"], rows[1]["error"], rows[-1]["episode"]] == [bad, "timeout", good]
    assert (rows[0]["place"], rows[0]["second"]) == ("'=tray", "0.7")
    assert {row["status"] for row in rows} == {"uncertified"}

    for address in (advice.url, page_of(world, advice, bad)):
        assert "<img src=x" not in boss.get(address).text
    annotated = words(boss.get(page_of(world, advice, bad)))
    for part in ("success, then undone", "Goal frame 0.60 s", "Left grasp (estimated) 0.20 s"):
        assert part in annotated
    assert "No verdict: timeout" in words(boss.get(page_of(world, advice, odd)))


def test_a_correction_supersedes_unless_it_is_invalid_or_overtaken(world):
    [name] = world.add("bad")
    world.run()
    advice = advised(world)
    boss, page, first = reader(world, advice), page_of(world, advice, name), Annotated.objects.get()
    assert json.loads(fetch(boss, advice, "annotations.jsonl"))["corrected"] is False
    fault = {"start_s": 0, "end_s": 1, "kind": "camera_swapped", "camera": "", "severity": "low"}
    for spans, why in [
        ({"phases": [{**PHASE, "end_s": 60}]}, "end_s: This time is outside the episode"),
        ({"phases": [{**PHASE, "start_s": 0.9}]}, "number 1: it ends before it starts"),
        ({"phases": [{**PHASE, "action": "x" * 101}]}, "action: The text is too long"),
        ({"phases": [PHASE] * 5001}, "at most 5,000 spans"),
        ({"faults": [{**fault, "reason": "made_up"}]}, "no such reason"),
        ({"events": []}, "and not 'events'"),
    ]:
        refused = save(boss, page, first, **spans)
        assert refused.status_code == 400
        assert why in refused.json()["messages"][0]

    for _ in ("saved", "sent again"):
        assert save(boss, page, first, phases=[PHASE]).status_code == 200
    mate = world.client("mate", Role.CUSTOMER)
    mate.post(advice.url)
    late = save(mate, page, first, phases=[])
    assert (late.status_code, Annotated.objects.count()) == (409, 2)
    assert late.json()["messages"][0].startswith("boss saved a correction first")
    assert Annotated.objects.get(pk=first.pk).content == ANNOTATION
    line = json.loads(fetch(boss, advice, "annotations.jsonl"))
    assert line["annotation"] == {**ANNOTATION, "phases": [PHASE]}
    assert (line["corrected"], line["labelled_by"], line["status"]) == (
        True,
        "model",
        "uncertified",
    )


def test_proposals_show_only_once_an_episode_is_settled(world):
    [labelled], [name] = world.add("bad", label="keep,"), world.add("good")
    world.run()
    ann = world.client("ann")
    answer(ann, take(ann, world.project), "keep", evidence="it fell")
    world.settle()
    for judgment in Judgment.objects.all():
        Proposal.objects.create(judgment=judgment, model="small", points_to="reject", why=MARKUP)
    shown = customer(world).get(url(world, "proposals"))
    assert f"ann said keep it fell The model small reads that as reject {MARKUP}" in words(shown)
    assert url(world, "gold-piece", Gold.objects.get().pk) in shown.text
    assert MARKUP not in shown.text
    assert "2 proposals" in read(world, "advice")

    Proposal.objects.filter(judgment__episode__name=labelled).update(points_to="")
    assert labelled not in read(world, "proposals")
    Proposal.objects.update(points_to="reject")
    for again in map(world.intake, (labelled, name)):
        request_review(again.episode, rubric=again.rubric, purpose="audit", then="", subject=0)
    assert "No proposals" in read(world, "proposals")


def test_more_episodes_take_no_more_queries(world):
    def queries(**says):
        advice = advised(world, says)
        boss = reader(world, advice)
        pages = [url(world, "advice"), advice.url, page_of(world, advice, name)]
        with CaptureQueriesContext(connection) as made:
            assert {boss.get(page).status_code for page in pages} == {200}
            fetch(boss, advice, "annotations.jsonl")
        return len(made)

    [name], _ = world.add("bad"), world.add("worse", 4)
    world.run()
    assert queries(bad=SAYS["bad"]) == queries(bad=SAYS["bad"], worse=SAYS["bad"])


def test_a_caption_audit_is_scored_against_experts_who_had_not_read_it(world):
    names = [world.add(task)[0] for task in ("good", "bad")]
    captions = [{"start_s": n / 4, "end_s": (n + 1) / 4, "text": MARKUP} for n in range(4)]
    entries = [
        {
            "name": name,
            "task": world.tasks[name],
            "cameras": [{"name": "top", "file": f"{name}.mp4"}],
        }
        for name in names
    ]
    manifest = {"episodes": [{**entry, "captions": captions} for entry in entries]}
    (world.data / "keepset.json").write_text(json.dumps(manifest))
    world.run()

    def spans(*wrong):
        return [{"caption": n, "objects": n not in wrong} for n in range(4)]

    says = {"verdict": "rework", "failures": [FAILURE]}
    says = {"good": {**says, "spans": spans(0, 1)}, "bad": {**says, "spans": spans(0, 1, 2)}}
    advice = advised(world, says, kind="caption-audit")
    boss, ann = reader(world, advice), world.client("ann", Role.EXPERT, Role.CUSTOMER)
    first = take(ann, world.project)
    answer(ann, first, "keep", spans=spans(0, 3))
    world.settle()
    ann.post(advice.url, follow=True)
    answer(ann, take(ann, world.project), "keep", spans=spans(0, 1, 2, 3))
    world.settle()

    shown = words(boss.get(f"{advice.url}captions/"))
    precision = "50% 1 of 2" if first.episode.name == names[0] else "33.3% 1 of 3"
    scores = words(boss.get(f"{advice.url}captions/agreement"))
    assert f"Objects {precision} flagged 50% 1 of 2 wrong" in scores
    assert f"{names[1]} 75% 3 1 0 3 0 {names[0]} 50% 2 2 0 2 0" in shown
    rows = table(boss, advice, "caption-defects.csv")
    assert [(row["defect_rate"], row["unverified"]) for row in rows] == [
        ("0.75", "1"),
        ("0.5", "2"),
    ]
    audited = words(boss.get(page_of(world, advice, names[1])))
    assert f"Flagged: objects 0.50–0.75 s {MARKUP} Unverified 0.75–1.00 s" in audited
