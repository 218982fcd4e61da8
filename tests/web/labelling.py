"""Experts who follow a script, and a customer who reads pages."""

import html
import re

from django.urls import reverse

from accounts.models import Role
from tests.reviewing import answer, take

FAILED = {"reason": "task_not_completed"}
KEEP, REJECT = ("keep",), ("reject", FAILED)


def label(world, client, *said):
    """Give this answer to everything that the expert is offered. Returns how many."""
    count = 0
    while assignment := take(client, world.project):
        assert answer(client, assignment, *said).status_code == 200
        count += 1
    world.settle()
    return count


def customer(world):
    return world.client("boss", Role.CUSTOMER)


def url(world, route="gold", *args, **query):
    return reverse(route, args=[world.project.public_id, *args], query=query)


def words(response):
    """A page's text, as it reads."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def read(world, route="gold", *args, **query):
    response = customer(world).get(url(world, route, *args, **query))
    assert response.status_code == 200
    return words(response)


def press(world, route, *args, **data):
    response = customer(world).post(url(world, route, *args), data, follow=True)
    assert response.status_code == 200
    world.settle()
    return words(response)


def correction(verdict, *failures, evidence="I looked again", initial=0, **more):
    rows = {
        f"failures-{n}-{field}": value
        for n, failure in enumerate(failures)
        for field, value in failure.items()
    }
    counts = {"failures-TOTAL_FORMS": len(failures), "failures-INITIAL_FORMS": initial}
    return {"verdict": verdict, "evidence": evidence, **rows, **counts, **more}
