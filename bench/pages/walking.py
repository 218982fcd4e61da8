"""Following every link that each role is shown, and timing what answers."""

import html
import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median
from typing import Any
from urllib.parse import parse_qs, urljoin, urlsplit

from django.conf import settings
from django.db import connection
from django.db.models import Count
from django.test import Client
from django.urls import resolve, reverse
from django.utils.module_loading import import_string

from accounts.actions import ensure_user, make_token
from accounts.models import Project, Role
from batches.models import Batch
from batches.submissions.models import Submission
from bench.pages.evaluating import unlinked_for_builders, unlinked_for_customers
from bench.pages.measuring import Timing, Walk
from bench.pages.originals import PEOPLE
from bench.pages.routes import FILE, page_routes
from contests.models import Candidate
from episodes.models import Episode
from judgments.actions import release
from judgments.models import Assignment

LINK = re.compile(r'(?:href|data-late-from)="([/?][^"#]*)')
LAST_PAGE = "page=1000000"
# What forms and scripts ask for, and no link does.
UNLINKED = {
    "episodes": ["q=take-0", "task=Put+away+object+7", "severity=high", "tag=different_task"],
    "export-count": ["task=object&severity=low&pending=on"],
    "export-progress": [""],
    "stand-outs": [""],
    "gold-episodes": ["name=take"],
    "contest-new": [""],
    "api-episodes": ["", "offset=50000"],
    "api-rework": [""],
    "api-selection": [""],
    "api-exports": [""],
    "api-batches": [""],
}


def walk(repeats: int, only: str) -> Walk:
    found, project = Walk(), Project.objects.get()

    def time_if_wanted(label: str, call: Callable[[], Any]) -> None:
        if re.search(only, label):
            found.timings[label] = _time(call, repeats)

    for person, roles in PEOPLE.items():
        client = client_of(person)
        starts = ["/", reverse("login"), *(_unlinked(project) if Role.CUSTOMER in roles else ())]
        starts += unlinked_for_builders() if Role.BUILDER in roles else ()
        for route, name, url in crawl(client, starts):
            found.reached.add(route)
            time_if_wanted(f"{person} {name}", partial(client.get, url))
        if Role.EXPERT in roles:
            url = reverse("review-next", args=[project.public_id])
            time_if_wanted(f"{person} review-next", partial(_take_afresh, client, url, person))
    with _waiting_dataset(project) as submission:
        client = client_of("customer")
        for route in ("submission", "submission-progress"):
            url = reverse(route, args=[project.public_id, submission.public_id])
            found.reached.add(route)
            time_if_wanted(f"customer {route}", partial(client.get, url))
    for name in settings.KEEPSET_SWEEPS:
        # The first run may have something to do.
        import_string(name)()
        time_if_wanted(f"sweep {name}", import_string(name))
    found.pages = page_routes(client_of("owner"))
    return found


def client_of(person: str) -> Client:
    user = ensure_user(person)
    user.tokens.all().delete()
    headers = {"host": "localhost", "authorization": f"Bearer {make_token('bench', actor=user)}"}
    client = Client(raise_request_exception=False, headers=headers)
    client.force_login(user)
    return client


def _unlinked(project: Project) -> Iterator[str]:
    for route, queries in UNLINKED.items():
        yield from (f"{reverse(route, args=[project.public_id])}?{one}" for one in queries)
    yield from unlinked_for_customers(project)
    digest = Episode.objects.latest("pk").digest
    yield reverse("api-episode", args=[project.public_id, digest])
    later_pass = Episode.objects.get(original__isnull=False)
    yield reverse("passes", args=[project.public_id, later_pass.digest])
    # The crawl follows one round's links, and that may be a round in which nobody missed.
    for entry in Candidate.objects.filter(version__name="lenient"):
        misses = reverse("contest-misses", args=[project.public_id, entry.round.public_id])
        yield f"{misses}?of={entry.public_id}"


@contextmanager
def _waiting_dataset(project: Project) -> Iterator[Submission]:
    """Only for a while, since the dashboard would offer no other next step."""
    episodes = list(project.episodes.values_list("pk", flat=True))
    submission = project.submissions.create(
        made_by=ensure_user("customer"),
        name="again",
        state=Submission.State.READY,
        total=len(episodes),
        episodes=episodes,
    )
    try:
        yield submission
    finally:
        submission.delete()


def _take_afresh(client: Client, url: str, person: str) -> Any:
    """An expert who still holds episodes is dealt none."""
    release(Assignment.objects.filter(judge=str(ensure_user(person).public_id)))
    return client.post(url)


def crawl(client: Client, starts: list[str]) -> Iterator[tuple[str, str, str]]:
    """One address for each route and set of parameters, in the largest batch if it has a batch."""
    by_size = Batch.objects.annotate(size=Count("summaries")).order_by("-size")
    _, *smaller = map(str, by_size.values_list("public_id", flat=True))
    waiting, seen = deque(starts), set()
    while waiting:
        url = re.sub(r"\bpage=\d+", LAST_PAGE, waiting.popleft())
        parts = urlsplit(url)
        if FILE.search(parts.path) or any(batch in url for batch in smaller):
            continue
        match = resolve(parts.path)
        route, asked = match.url_name or match.route, sorted(parse_qs(parts.query))
        name = f"{route}?{'&'.join(asked)}".rstrip("?")
        # Filters combine without end, so two at once stand for the rest.
        if name in seen or len(asked) > (2 if route.startswith("episode") else 4):
            continue
        seen.add(name)
        if route == "advice-list" and not asked:
            # Advice is shown once its reader has agreed to see it.
            client.post(url)
        response = client.get(url)
        if response.streaming:
            continue
        if not asked or route != "episodes":
            links = LINK.findall(response.content.decode())
            waiting += (urljoin(url, html.unescape(link)) for link in links)
        yield route, name, url


def _time(call: Callable[[], Any], repeats: int) -> Timing:
    queries: list[tuple[float, str]] = []

    def note(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        start = time.thread_time()
        result = execute(sql, *rest)
        queries.append((1000 * (time.thread_time() - start), sql))
        return result

    wall, cpu = [], []
    for _ in range(repeats):
        queries.clear()
        # The server connects anew for each request, and so starts with no pages in its cache.
        connection.close()
        start, start_cpu = time.perf_counter(), time.thread_time()
        with connection.execute_wrapper(note):
            result = call()
        wall.append(1000 * (time.perf_counter() - start))
        cpu.append(1000 * (time.thread_time() - start_cpu))
    slowest = sorted(queries, reverse=True)[:3]
    status = getattr(result, "status_code", 200)
    return Timing(median(wall), median(cpu), len(queries), slowest, status)
