"""Asking a model: recall, retry, correct once, and account for every request."""

import random
import re
import threading
import time
from collections import Counter
from dataclasses import replace
from typing import cast

from evaluators.calls.access import key_for
from evaluators.calls.apis import Outcome
from evaluators.calls.errors import CallFailed, CannotCall, Cause
from evaluators.calls.estimates import worst_usd
from evaluators.calls.ledger import UNANSWERED, Entry, Ledger
from evaluators.calls.model import Model
from evaluators.calls.providers import provider_of
from evaluators.calls.questions import Question, R
from evaluators.calls.requests import Request

# A time-out is slow, and may be billed.
TRIES = {"rate_limited": 8, "unavailable": 5, "timed_out": 2}
FIRST_BACKOFF_S, LONGEST_BACKOFF_S = 1.0, 30.0
CORRECTABLE = ("cut_off", "malformed", "time_outside_episode", "unknown_reason")
SNAPSHOT = r"-\d{4}-?\d\d-?\d\d"


class ModelCaller:
    """Safe to share between threads."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self._asking: dict[str, threading.Lock] = {}

    def ask(self, model: Model, question: Question[R]) -> R:
        entry = self._answer(Request(model, question))
        try:
            return _understand(model, question, entry)
        except CallFailed as failure:
            if failure.cause not in CORRECTABLE:
                raise
            again = _corrected(question, entry.raw, failure)
        return _understand(model, again, self._answer(Request(model, again)))

    def _answer(self, request: Request) -> Entry:
        with self._asking.setdefault(request.digest, threading.Lock()):
            return self.ledger.recall(request.digest) or self._obtain(request)

    def _obtain(self, request: Request) -> Entry:
        # Every command would otherwise pay for importing an HTTP client.
        from evaluators.calls.sending import check_limits

        model, provider = request.model, provider_of(request.model)
        key = key_for(model)
        check_limits(request)
        failures: Counter[str] = Counter()
        while True:
            with provider.turn(model):
                if (served := provider.substitute_for(model)) is not None:
                    raise _wrong_model(model, served)
                entry, wait_s = self._try(request, key)
                if entry.error == "wrong_model":
                    provider.note_substitute(model, entry.served_model)
                    raise _wrong_model(model, entry.served_model)
                if entry.error not in UNANSWERED:
                    return entry
                if entry.error == "cannot_call":
                    raise CannotCall(entry.raw)
                failures[entry.error] += 1
                if failures[entry.error] >= TRIES.get(entry.error, 1):
                    raise CallFailed(cast(Cause, entry.error), f"{model.name}: {entry.raw}")
                wait_s = _backoff_s(failures.total()) if wait_s is None else wait_s
                if entry.error == "rate_limited":
                    provider.pause(wait_s)
            time.sleep(wait_s)

    def _try(self, request: Request, key: str) -> tuple[Entry, float | None]:
        from evaluators.calls.sending import send

        worst, pause_s = worst_usd(request), 0.02
        while (reservation := self.ledger.reserve(request.model, worst)) is None:
            time.sleep(pause_s)
            pause_s = min(2 * pause_s, 2)
        entry = None
        try:
            outcome = send(request, key)
            entry = _entry(request, outcome, worst)
            if entry.error not in UNANSWERED and entry.served_model != entry.model:
                entry = replace(entry, error="wrong_model")
            if entry.error not in UNANSWERED:
                try:
                    _understand(request.model, request.question, entry)
                except CallFailed as failure:
                    entry = replace(entry, error=failure.cause)
        finally:
            self.ledger.settle(reservation, entry)
        return entry, outcome.retry_after_s


def _entry(request: Request, outcome: Outcome, worst: float | None) -> Entry:
    read, written = outcome.tokens or (0, 0)
    return Entry(
        step=request.question.step,
        request=request.digest,
        model=request.model.name,
        served_model=outcome.served_model,
        raw=outcome.raw,
        error=outcome.error,
        input_tokens=read,
        output_tokens=written,
        cost_usd=request.model.cost_usd(read, written) if outcome.tokens else worst,
    )


def _understand(model: Model, question: Question[R], entry: Entry) -> R:
    if entry.error == "refusal":
        raise CallFailed("refusal", f"{model.name} declined to answer. {entry.raw[:300]}".strip())
    if entry.error == "cut_off":
        raise CallFailed("cut_off", f"The reply did not fit in max_tokens ({model.max_tokens}).")
    reply = question.parse(entry.raw)
    if entry.error:
        raise CallFailed("malformed", "The server did not finish the reply.")
    return reply


def _corrected(question: Question[R], said: str, failure: CallFailed) -> Question[R]:
    hint = {
        "cut_off": "Be much briefer.",
        "time_outside_episode": f"Times run from 0 to {question.bounds.duration_s:g} s.",
        "unknown_reason": f"The reasons are: {', '.join(question.bounds.reasons) or 'none'}.",
    }.get(failure.cause, "Give only JSON that follows the schema.")
    note = f"Your last reply could not be used. {failure} Answer again in full. {hint}"
    if failure.cause == "cut_off" or not said.strip():
        return replace(question, parts=(*question.parts, note))
    return replace(question, parts=(note,), earlier=(*question.earlier, (question.parts, said)))


def _is_alias(model: Model, served: str) -> bool:
    return bool(re.fullmatch(re.escape(model.name.removesuffix("-latest")) + SNAPSHOT, served))


def _wrong_model(model: Model, served: str) -> CannotCall:
    if not served:
        detail = f"The server did not say which model answered for {model.name}."
    elif _is_alias(model, served):
        detail = f"{model.name} is an alias, and a version must be exact. Write `name: {served}`."
    else:
        detail = f"{served} answered for {model.name}. If you meant it, write `name: {served}`."
    return CannotCall(detail)


def _backoff_s(failures: int) -> float:
    return min(FIRST_BACKOFF_S * 2.0 ** (failures - 1), LONGEST_BACKOFF_S) * random.uniform(0.5, 1)
