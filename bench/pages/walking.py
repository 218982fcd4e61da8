"""Following every link that each role is shown, and timing what answers."""

import html
import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from typing import Any
from urllib.parse import parse_qs, urljoin, urlsplit

from django.conf import settings
from django.db import connection
from django.test import Client
from django.urls import Resolver404, get_resolver, resolve, reverse
from django.utils.module_loading import import_string

from accounts.actions import ensure_user
from accounts.models import Project, Role
from batches.models import Batch
from bench.pages.measuring import Timing, Walk
from bench.pages.seeding import ROLES

LINK = re.compile(r'(?:href|hx-get)="([/?][^"#]*)')
FILE = re.compile(r"\.\w{2,5}$|^/static/")
# Pages that show advice ask first whether the reader agrees to see it.
ASKS_FIRST = "advice"


def walk(repeats: int, only: str) -> Walk:
    found, routes = Walk(), set()
    for role in ROLES:
        client = Client(raise_request_exception=False, headers={"host": "localhost"})
        client.force_login(ensure_user(role))
        for route, name, url in _crawl(client):
            routes.add(route)
            if FILE.search(urlsplit(url).path):
                found.files.append(route)
            elif re.search(only, label := f"{role} {name}"):
                found.timings[label] = _time(partial(client.get, url), repeats)
        if role == Role.EXPERT and re.search(only, label := "expert review-next"):
            url = reverse("review-next", args=[Project.objects.get().public_id])
            found.timings[label] = _time(partial(client.post, url), repeats)
            routes.add("review-next")
    for name in settings.KEEPSET_SWEEPS:
        if re.search(only, label := f"sweep {name}"):
            found.timings[label] = _time(import_string(name), repeats)
    named = {name for name in get_resolver().reverse_dict if isinstance(name, str)}
    found.files, found.unvisited = sorted(set(found.files)), sorted(named - routes)
    return found


def _crawl(client: Client) -> Iterator[tuple[str, str, str]]:
    """One address for each route and set of parameters, in the largest batch if it has a batch."""
    smaller = [str(one) for one in Batch.objects.order_by("pk").values_list("public_id", flat=True)]
    waiting, seen = deque(["/"]), set()
    while waiting:
        url = waiting.popleft()
        parts = urlsplit(url)
        try:
            match = resolve(parts.path)
        except Resolver404:
            continue
        route, asked = match.url_name or match.route, sorted(parse_qs(parts.query))
        name = f"{route}?{'&'.join(asked)}".rstrip("?")
        # Filters combine without end, so two at once stand for the rest.
        if name in seen or len(asked) > 2 or any(batch in url for batch in smaller[1:]):
            continue
        seen.add(name)
        if not FILE.search(parts.path):
            if route.startswith(ASKS_FIRST) and "adviser" in match.kwargs:
                client.post(url)
            response = client.get(url)
            if response.streaming:
                continue
            if len(asked) < 1 or route != "episodes":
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
        start, start_cpu = time.perf_counter(), time.thread_time()
        with connection.execute_wrapper(note):
            result = call()
        wall.append(1000 * (time.perf_counter() - start))
        cpu.append(1000 * (time.thread_time() - start_cpu))
    slowest = sorted(queries, reverse=True)[:3]
    status = getattr(result, "status_code", 200)
    return Timing(median(wall), median(cpu), len(queries), slowest, status)
