"""Sending a request once. Whatever the server does comes back as an outcome that holds no key."""

import logging
import threading
import time
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any
from urllib.parse import quote

import httpx2
from pydantic import ValidationError
from pydantic_core import to_json

from evaluators.calls import windows
from evaluators.calls.access import without
from evaluators.calls.apis import Outcome, dialect
from evaluators.calls.errors import CallFailed
from evaluators.calls.model import Model
from evaluators.calls.refusals import classify, quoted, status_within
from evaluators.calls.requests import Request
from inputs.proxies import BadProxy
from inputs.transport import Transport

LONGEST_RESPONSE = 8_000_000
LONGEST_COMPLAINT = 1000
CONNECT_S = 10
MOST_AZURE_PICTURES = 50
STEP_HEADER = "x-keepset-step"
PLAIN_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length"}
# The SDKs read the last of these back, to know that the response is wanted unparsed.
PLAIN_HEADERS |= {"user-agent", "anthropic-version", STEP_HEADER, "x-stainless-raw-response"}
# These log the headers of responses, where a server may echo the key.
LOGGERS = ("openai._base_client", "anthropic._base_client", "httpx2", "httpcore2.http11")
_connecting = threading.Lock()
# All clients share it, so one that is dropped from the cache leaves no connection open.
_transport = Transport()
# The key of this thread's latest request.
_sent = threading.local()


@dataclass(frozen=True)
class _Route:
    """The way to one server with one key: its SDK, and the address and headers that it gives."""

    client: Any
    url: httpx2.URL
    headers: dict[str, str] = field(repr=False)


def check_limits(request: Request) -> None:
    api, pictures = dialect(request.model.api), request.pictures
    side = max((max(picture.width, picture.height) for picture in pictures), default=0)
    # A picture travels as base64, inside a little JSON.
    size = request.text_bytes + sum(len(picture.jpeg) * 4 // 3 + 200 for picture in pictures)
    is_azure_openai = request.model.on_azure and request.model.api == "openai"
    for found, limit, unit in (
        (len(pictures), MOST_AZURE_PICTURES if is_azure_openai else api.MOST_PICTURES, "pictures"),
        (side, api.longest_side(len(pictures)), "pixels on a picture's side"),
        (size, api.MOST_BYTES, "bytes"),
    ):
        if found > limit:
            detail = f"The request has {found:,} {unit}, and the limit is {limit:,}."
            raise CallFailed("request_refused", detail)


def send(request: Request, key: str) -> Outcome:
    outcome = windows.checked(request, _exchange(request, key), lambda it: _exchange(it, key))
    return cleaned(outcome, key)


def cleaned(outcome: Outcome, key: str) -> Outcome:
    def clean(text: str) -> str:
        # PostgreSQL stores no NUL.
        return without(key, text).replace("\0", "\ufffd")

    raw = clean(outcome.raw)
    if outcome.error in ("rate_limited", "unavailable", "request_refused", "cannot_call"):
        raw = " ".join(raw.split())[:LONGEST_COMPLAINT]
    return replace(outcome, raw=raw, served_model=clean(outcome.served_model)[:200])


def client_for(model: Model, key: str) -> Any:
    """The vendor's SDK, set up for this model's server."""
    return _route_to(model, key).client


def _route_to(model: Model, key: str) -> _Route:
    # What an SDK takes from the environment is for its own vendor, and for no customer's account.
    alone = model.vendor != model.api or model.connected
    bearer = model.api == "openai" or model.vendor is None
    with _connecting:
        return _route(
            model.api, model.address, key, alone=alone, bearer=bearer, azure=model.on_azure
        )


def _exchange(request: Request, key: str) -> Outcome:
    model, body = request.model, bytearray()
    posted, deadline = _posted(request, key), time.monotonic() + model.timeout_s
    _sent.key, response = key, None
    try:
        with closing(response := _transport.handle_request(posted)):
            for chunk in response.iter_bytes():
                body += chunk
                # The transport's time-out starts again with every byte that arrives.
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("")
                if len(body) > LONGEST_RESPONSE:
                    break
    except (httpx2.HTTPError, BadProxy) as error:
        # A refusal's status says enough, even if its words are lost.
        if response is None or response.is_success:
            return _lost(model, error)
    if not response.is_success:
        said = body.decode(response.encoding or "utf-8", errors="replace")
        return classify(model, response.status_code, said, response.headers)
    if len(body) > LONGEST_RESPONSE:
        return Outcome("The response did not end.", "unavailable", tokens=None)
    return outcome_in(model, bytes(body))


def _posted(request: Request, key: str) -> httpx2.Request:
    """The SDK would take longer to build this than all the rest of a call takes."""
    model = request.model
    route = _route_to(model, key)
    timeout = httpx2.Timeout(model.timeout_s, connect=min(CONNECT_S, model.timeout_s))
    return httpx2.Request(
        "POST",
        route.url,
        headers=route.headers | {STEP_HEADER: quote(request.question.step[:200])},
        content=to_json(dialect(model.api).body_of(request)),
        extensions={"timeout": timeout.as_dict()},
    )


def outcome_in(model: Model, body: bytes) -> Outcome:
    """What a response that came as a success says."""
    try:
        return dialect(model.api).read(body)
    except ValidationError:
        said = body.decode(errors="replace")
        if status := status_within(said):
            return classify(model, status, said, {})
        why = f"The response was no answer: {quoted(model, said)}"
        return Outcome(why, "unavailable", tokens=None, unreached=True)


def _lost(model: Model, error: BaseException) -> Outcome:
    if isinstance(error, httpx2.ReadTimeout | httpx2.WriteTimeout):
        return Outcome(f"No answer came in {model.timeout_s:g} s.", "timed_out", tokens=None)
    if isinstance(error, BadProxy):
        return Outcome(str(error), "cannot_call", stops=True)
    place = "the provider" if model.connected else model.address
    unreached = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
    return Outcome(f"The connection to {place} failed: {error}", "unavailable", unreached=unreached)


@lru_cache(maxsize=64)
def _route(api: str, url: str, key: str, *, alone: bool, bearer: bool, azure: bool) -> _Route:
    def keep_own_headers(request: httpx2.Request) -> None:
        """Drop the headers that the SDKs add from the environment: accounts, and more keys."""
        for name in set(request.headers) - PLAIN_HEADERS:
            del request.headers[name]
        if key and bearer:
            request.headers["authorization"] = f"Bearer {key}"
        elif key:
            request.headers["x-api-key"] = key
        if key and azure:
            request.headers["api-key"] = key

    def note_key(_: httpx2.Request) -> None:
        _sent.key = key

    for name in LOGGERS:
        logging.getLogger(name).addFilter(_holds_no_key)
    http = httpx2.Client(
        transport=_transport,
        follow_redirects=False,
        event_hooks={"request": [note_key, keep_own_headers] if alone else [note_key]},
    )
    # Given no key, an SDK would look for its vendor's.
    client = dialect(api).connect(url, key or "unused", http)
    given = (*client.auth_headers.items(), *client.default_headers.items())
    named = {name.lower(): value for name, value in given}
    headers = {name: value for name, value in named.items() if isinstance(value, str)}
    blank = http.build_request("POST", f"{url}/{dialect(api).PATH}", headers=headers)
    if alone:
        keep_own_headers(blank)
    del blank.headers["content-length"]
    return _Route(client, blank.url, dict(blank.headers))


def _holds_no_key(record: logging.LogRecord) -> bool:
    line = logging.Formatter().format(record)
    return without(getattr(_sent, "key", ""), line) == line
