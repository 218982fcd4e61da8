"""A release's samples look like any other work to an expert."""

from django.urls import reverse

from audits.release.status import under_way
from batches.models import Intake
from judgments.models import Assignment
from reviews.models import Review
from tests import daily
from tests.reviewing import desk, truth
from tests.reviews.test_blind import crawl, raw, routes_of, shape
from tests.web.releasing import two_days
from tests.world import EVIDENCE


def test_a_sample_has_the_page_the_payload_the_ids_and_the_place_of_any_other_work(world):
    two_days(world)
    client, project = world.client(), world.project
    workstation = reverse("queue", args=[project.public_id])
    before = crawl(client, workstation)
    release = daily.begin_release(world)
    daily.record(world, unclear=8)
    assert list(under_way(project)) == [release]
    assert crawl(client, workstation).keys() == before.keys()

    seen, shapes, purposes, taken = [raw(client.get(url)) for url in ("/", workstation)], [], [], []
    waiting = desk(client, project)["waiting"]
    for _ in range(waiting):
        [payload, *_] = desk(client, project)["assignments"]
        assignment = Assignment.objects.get(public_id=payload["id"])
        assert assignment.public_id.version == 4
        shapes.append(shape(payload))
        purposes.append(Review.objects.get(pk=assignment.subject).purpose)
        taken.append(Intake.objects.get(episode=assignment.episode))
        seen += [str(payload).encode(), *(raw(client.get(url)) for url in routes_of(assignment))]
        seen.append(raw(truth(client, assignment)))

    assert set(purposes) >= {"release", "no_consensus"}
    assert all(one == shapes[0] for one in shapes)
    # The order is the keyed one, whatever the purpose, the batch or the clock.
    positions = [intake.position for intake in taken]
    assert positions == sorted(positions)
    assert purposes not in (sorted(purposes), sorted(purposes, reverse=True))
    clocks = [intake.clock for intake in taken if intake.sent_for]
    assert clocks != sorted(clocks)
    secrets = ["release", "sample", "clock", "proof", EVIDENCE, str(release.public_id)]
    secrets += [f"{clock:.8f}"[:-1] for clock in clocks]
    assert {one for one in secrets for body in seen if one.encode() in body.lower()} == set()
