"""How often a caller may fail to prove who they are. KEEPSET_FAILURES has the numbers."""

import secrets
from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from limits import parse

from accounts.addresses import network_of
from accounts.counters import Counter
from accounts.models import User

BROWSER_COOKIE = "keepset_browser"
BROWSER_KNOWN = timedelta(days=365)
TOKEN_KNOWN = timedelta(days=30)
LINKS = "link from an address"
T = TypeVar("T")


class TooMany(Exception):
    def __init__(self, allowance: "Allowance") -> None:
        self.kind, self.wait_s = allowance.kind, allowance.used.lapses_in_s()


class Allowance:
    def __init__(self, kind: str, *whose: str) -> None:
        self.kind, limit = kind, parse(settings.KEEPSET_FAILURES[kind])
        self.most, self.used = limit.amount, Counter.of(kind, *whose, life_s=limit.get_expiry())


def try_password(request: HttpRequest, name: str, check: Callable[[], T | None]) -> T | None:
    """Checks it within the limits. A known browser has its own, which no stranger spends."""
    user = User.objects.filter(username=name).first()
    if user and (browser := _known_browser(request, user)):
        return _within([Allowance("password from a known browser", browser)], check)
    network = network_of(request)
    allowances = [
        Allowance("password for a name from an address", name, network),
        Allowance("password from an address", network),
        Allowance("password for a name", name),
    ]
    return _within(allowances, check)


def try_link(request: HttpRequest, check: Callable[[], T | None]) -> T | None:
    return _within([Allowance(LINKS, network_of(request))], check)


def try_token(request: HttpRequest, secret: str, check: Callable[[], T | None]) -> T | None:
    """Checks it within the limits, unless it has worked from this address before."""
    network = network_of(request)
    known = Counter.of("token", secret, network, life_s=int(TOKEN_KNOWN.total_seconds()))
    if known.read() and (found := check()):
        return found
    # Counted after the check: a runner's first hundred requests may come at once, and all be right.
    failures = Allowance("token from an address", network)
    if failures.used.read() >= failures.most:
        raise TooMany(failures)
    found = check()
    (known if found else failures.used).add()
    return found


def remember_browser(response: HttpResponse, user: User) -> HttpResponse:
    """Marks the browser as known to this person, until the password changes."""
    response.set_signed_cookie(
        BROWSER_COOKIE,
        secrets.token_hex(16),
        salt=user.get_session_auth_hash(),
        max_age=BROWSER_KNOWN,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def _known_browser(request: HttpRequest, user: User) -> str | None:
    salt, life_s = user.get_session_auth_hash(), int(BROWSER_KNOWN.total_seconds())
    return request.get_signed_cookie(BROWSER_COOKIE, None, salt=salt, max_age=life_s)


def _within(allowances: list[Allowance], check: Callable[[], T | None]) -> T | None:
    """Calls `check` if all allow it. A try counts first, or many at once would all get through."""
    charged, failed = [], False
    try:
        for allowance in allowances:
            charged.append(allowance.used)
            if allowance.used.add() > allowance.most:
                raise TooMany(allowance)
        failed = (found := check()) is None
        return found
    finally:
        for counter in [] if failed else charged:
            counter.add(-1)
