import re
from collections import Counter
from html import unescape

from click.testing import CliRunner
from django.urls import reverse

from accounts.actions import ensure_user
from batches.gold import draw_gold
from batches.models import Intake
from contests.models import Panel
from judgments.models import Assignment
from keepset.cli import main
from reviews.models import Review
from tests.footage import scene, write_video
from tests.reviewing import answer, desk, post, take
from tests.world import EVIDENCE
from web.workstation import pages


def raw(response):
    body = b"".join(response.streaming_content) if response.streaming else response.content
    return response.serialize_headers() + body


def shape(value):
    if isinstance(value, dict):
        return {key: shape(inner) for key, inner in value.items() if key != "findings"}
    return [shape(inner) for inner in value] if isinstance(value, list) else type(value)


def routes_of(assignment):
    for route in pages.of_an_assignment:
        names = dict.fromkeys(route.pattern.converters, 0)
        yield reverse(route.name, kwargs={"assignment_id": assignment.public_id, **names})


def crawl(client, *starts):
    """What can be reached from these pages by a link, by address. Filters combine without end."""
    found, unseen, visits = {}, list(starts), Counter()
    while unseen:
        if (url := unseen.pop()) not in found and visits[path := url.partition("?")[0]] < 3:
            visits[path] += 1
            found[url] = raw(client.get(url, follow=True))
            links = re.findall(rb'(?:href|src|action|data-[\w-]+)="(/[^"#]*)', found[url])
            unseen += [unescape(one.decode()) for one in links if not one.startswith(b"/static/")]
    return found


def test_nothing_that_an_expert_can_fetch_tells_a_vote_a_label_a_purpose_or_a_source(world):
    world.rubric = world.rubric.replace("fresh_rate: 0", "fresh_rate: 0.2")
    world.add_gold()
    for number, name in enumerate([*world.add("unsure", 8), *world.add("good", 16)]):
        write_video(world.data / f"{name}.mp4", scene(10, seed=70 + number), tags={"title": name})
    world.enter()
    world.run(project="cups")
    draw_gold(world.batches[0], 4)
    world.settle()

    client, project = world.client(), world.project
    pages = crawl(client, "/", reverse("queue", args=[project.public_id]))
    # It is the same for everyone, and its list of templates speaks of audits.
    del pages[reverse("new-project")]
    seen = list(pages.values())
    shapes, purposes = [], set()
    while hand := desk(client, project)["assignments"]:
        assignment = Assignment.objects.get(public_id=hand[0]["id"])
        purposes.add(Review.objects.get(pk=assignment.subject).purpose)
        shapes.append(shape(hand[0]))
        seen.append(raw(client.post(reverse("review-next", args=[project.public_id]))))
        seen += [raw(client.get(url)) for url in routes_of(assignment)]
        seen.append(raw(answer(client, assignment, "keep")))
        seen.append(raw(post(client, assignment, "undo")))
        seen.append(raw(answer(client, assignment, "keep")))

    assert purposes == {"no_consensus", "audit", "gold"}
    assert all(one == shapes[0] for one in shapes)
    version = Panel.objects.get().seats.get().version
    digests = Intake.objects.values_list("episode__digest", flat=True)
    secrets = ["source-", "secret-folder", EVIDENCE, "abstain", version.name, version.digest]
    secrets += [*Review.Purpose.values, "labels.csv", "sealed", "ranking", *digests]
    assert {secret for secret in secrets for body in seen if secret.encode() in body} == set()


def test_an_escalation_ends_in_a_signed_record_that_holds_the_vote_and_the_word(world):
    world.add_gold()
    [name] = world.add("unsure")
    world.enter()
    world.run()
    client = world.client()
    failure = {"reason": "task_not_completed", "start_s": 0.2, "end_s": 0.6, "note": "it fell"}
    answer(client, take(client, world.project), "reject", failure)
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


def test_an_assignment_is_for_the_expert_who_holds_it_and_no_colleague(waiting):
    assignment, colleague = take(waiting.client(), waiting.project), waiting.client("colleague")
    answers = [ask(url) for ask in (colleague.get, colleague.post) for url in routes_of(assignment)]
    assert {one.status_code for one in answers} - {405} == {404}
