"""What a response with an error status means for the work."""

import re

import httpx2

from evaluators.calls.access import variable
from evaluators.calls.apis import Outcome
from evaluators.calls.model import Model
from evaluators.calls.providers import retry_after_s

# Both vendors report some of these with the status of a rate limit or of a bad request.
NO_CREDIT = re.compile(
    r"insufficient_quota|credit.balance|billing_(error|hard_limit|not_active)"
    r"|(spend|usage)_limit_(reached|exceeded)|reached your specified .{0,20}usage limit"
)
# A refusal of one episode's request: it is too large, or a filter stopped it.
OF_ITS_CONTENT = re.compile(
    r"prompt is too long|context.(length|size|window)|content.(filter|policy)", re.IGNORECASE
)


def outcome_of(model: Model, response: httpx2.Response) -> Outcome:
    """Classify a refusal. Unknown words mean `cannot_call`: most refusals share one status."""
    status, said = response.status_code, response.text if response.is_closed else ""
    if why := _hindrance(model, status, said):
        return Outcome(why, "cannot_call")
    complaint = f"HTTP {status}: {said}"
    if status in (408, 409, 429) or status >= 500:
        error = "rate_limited" if status == 429 else "unavailable"
        return Outcome(complaint, error, retry_after_s=retry_after_s(response.headers))
    if status == 413 or OF_ITS_CONTENT.search(said):
        return Outcome(complaint, "request_refused")
    return Outcome(f"{model.address} refused a call to {model.name}. {complaint}", "cannot_call")


def _hindrance(model: Model, status: int, said: str) -> str | None:
    if status == 402 or (400 <= status < 500 and NO_CREDIT.search(said)):
        return f"The account behind {model.name} is out of credit, or at its vendor's limit."
    if status in (401, 403):
        # What the server said is dropped, since it often quotes a part of the key.
        name = variable(model)
        fix = f"Check the key in {name}." if name else "Name a key's variable in key_variable."
        return f"{model.address} refused access to {model.name} (HTTP {status}). {fix}"
    if status == 404:
        return f"{model.address} knows no model {model.name} (HTTP 404). Check its name and url."
    if 300 <= status < 400:
        return f"{model.address} redirects. Give the final address."
    return None
