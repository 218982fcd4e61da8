"""Which routes are pages. A new route is one, unless it takes only POST or is listed here."""

import re
from collections.abc import Iterator
from uuid import uuid4

from django.test import Client
from django.urls import URLResolver, get_resolver, reverse
from django.urls.converters import IntConverter, UUIDConverter

FILE = re.compile(r"\.\w{2,5}$|/files/|^/static/")
NOT_PAGES = {
    "login-link": "spends its secret",
    "join": "spends its secret",
    "release-stop": "asks to confirm, and only while a release is under way",
    **dict.fromkeys(["health", "readiness", "metrics"], "answers a program"),
}
# The other routes of the API serve builders' programs.
OF_THE_API = {"api-episodes", "api-episode", "api-rework", "api-selection", "api-exports"}


def page_routes(client: Client) -> set[str]:
    return {
        name
        for name, route, url in _routes(get_resolver())
        if name in OF_THE_API
        or not (
            name in NOT_PAGES
            or route.startswith("api/")
            or FILE.search(route)
            or client.get(url).status_code == 405
        )
    }


def _routes(resolver: URLResolver) -> Iterator[tuple[str, str, str]]:
    """Each with its pattern, and an address that names nothing."""
    stand_ins = {IntConverter: 0, UUIDConverter: uuid4()}
    for name in filter(lambda key: isinstance(key, str), resolver.reverse_dict):
        [(form, _)], _, _, converters = resolver.reverse_dict[name]
        given = {key: stand_ins.get(type(one), "none") for key, one in converters.items()}
        yield name, form % given, reverse(name, kwargs=given)
