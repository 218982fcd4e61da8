"""What this process's calls to one provider share: its limits, and its requests to wait."""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC
from email.utils import parsedate_to_datetime

from evaluators.calls.access import variable
from evaluators.calls.model import Model

LONGEST_WAIT_S = 120.0
REMEMBERED_S = 60


class Provider:
    def __init__(self) -> None:
        # By the name that was asked for: the other model that answered, and when.
        self._substitutes: dict[str, tuple[str, float]] = {}
        self._changed = threading.Condition()
        self._in_flight = 0
        self._last_start = self._paused_until = -float("inf")

    @contextmanager
    def turn(self, model: Model) -> Iterator[None]:
        """Wait until the provider's calls, all together, are within this model's limits."""
        gap_s = 60 / model.per_minute if model.per_minute else 0
        with self._changed:
            while True:
                early_s = max(self._last_start + gap_s, self._paused_until) - time.monotonic()
                if early_s <= 0 and self._in_flight < model.concurrency:
                    break
                self._changed.wait(early_s if early_s > 0 else None)
            self._in_flight += 1
            self._last_start = time.monotonic()
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def note_substitute(self, model: Model, served: str) -> None:
        self._substitutes[model.name] = served, time.monotonic()

    def substitute_for(self, model: Model) -> str | None:
        """The other model that has just answered for this one. Asking again would pay for it."""
        served, at = self._substitutes.get(model.name, (None, 0))
        return served if time.monotonic() - at < REMEMBERED_S else None

    def pause(self, seconds: float) -> None:
        with self._changed:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)


_providers: dict[tuple[str, str | None], Provider] = {}


def provider_of(model: Model) -> Provider:
    return _providers.setdefault((model.address, variable(model)), Provider())


def retry_after_s(headers: Mapping[str, str]) -> float | None:
    for name, read in (
        ("retry-after-ms", lambda said: float(said) / 1000),
        ("retry-after", float),
        ("retry-after", _seconds_until),
    ):
        with suppress(KeyError, ValueError, OverflowError):
            if (seconds := read(headers[name])) >= 0:
                return min(float(seconds), LONGEST_WAIT_S)
    return None


def _seconds_until(date: str) -> float:
    when = parsedate_to_datetime(date)
    return max(when.replace(tzinfo=when.tzinfo or UTC).timestamp() - time.time(), 0)
