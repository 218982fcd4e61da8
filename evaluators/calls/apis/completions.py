"""OpenAI's chat completions, which most other servers speak too."""

import json
import math
import re
from base64 import b64encode
from functools import lru_cache
from typing import Any

import httpx2
import openai
from pydantic import BaseModel, Field

from evaluators.calls.apis import Outcome, Tokens
from evaluators.calls.requests import Request
from evaluators.evidence.pictures import Picture

PATH = "chat/completions"
MOST_PICTURES, MOST_BYTES = 500, 50_000_000
STATUS_ERROR, CONNECTION_ERROR = openai.APIStatusError, openai.APIConnectionError
ERRORS = {"stop": "", None: "", "length": "cut_off", "content_filter": "refusal"}


class Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class Choice(BaseModel):
    # Gemini leaves it out when its filter stops the answer.
    message: Message = Message()
    finish_reason: str | None = None


class Cached(BaseModel):
    cached_tokens: Tokens | None = None
    cache_write_tokens: Tokens | None = None


class Usage(BaseModel):
    prompt_tokens: Tokens
    completion_tokens: Tokens = 0
    total_tokens: Tokens | None = None
    prompt_tokens_details: Cached | None = None

    @property
    def written(self) -> int:
        """Gemini bills its thinking as output, and may count it only in the total."""
        return max(self.completion_tokens, (self.total_tokens or 0) - self.prompt_tokens)

    @property
    def cached(self) -> tuple[int, int]:
        details = self.prompt_tokens_details or Cached()
        return details.cached_tokens or 0, details.cache_write_tokens or 0


class Completion(BaseModel):
    model: str | None = None
    choices: list[Choice] = Field(min_length=1)
    usage: Usage | None = None
    system_fingerprint: str | None = None


def longest_side(pictures: int) -> float:
    return math.inf


def connect(url: str, key: str, http: httpx2.Client) -> openai.OpenAI:
    return openai.OpenAI(base_url=url, api_key=key, http_client=http, max_retries=0)


def body_of(request: Request) -> dict[str, Any]:
    model, system = request.model, request.question.system
    messages: list[Any] = [{"role": "system", "content": system}] if system.strip() else []
    for role, said in request.turns:
        content = said[0] if role == "assistant" else list(map(_block, said))
        messages.append({"role": role, "content": content})
    name = re.sub(r"[^A-Za-z0-9_]", "_", request.question.reply.__name__)[:64]
    schema = _strict_form(request.schema_json)
    fields = {
        "model": model.asked_as,
        "messages": messages,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": name, "schema": schema, "strict": True},
        },
        "max_completion_tokens": model.max_tokens,
        "temperature": model.temperature,
        "seed": model.seed,
        "reasoning_effort": model.effort,
        # Gemini refuses the field, as other servers may.
        "store": False if model.vendor == "openai" else None,
    }
    return {field: value for field, value in fields.items() if value is not None}


def read(body: bytes) -> Outcome:
    completion = Completion.model_validate_json(body)
    choice, usage = completion.choices[0], completion.usage
    # Gemini adds its reason, as in `content_filter: PROHIBITED_CONTENT`.
    finish = choice.finish_reason and choice.finish_reason.partition(":")[0]
    return Outcome(
        raw=choice.message.refusal or choice.message.content or "",
        error="refusal" if choice.message.refusal else ERRORS.get(finish, "malformed"),
        served_model=completion.model or "",
        tokens=(usage.prompt_tokens, usage.written) if usage else None,
        cached=usage.cached if usage else (0, 0),
        may_cut=completion.system_fingerprint == "fp_ollama",
    )


def _block(part: str | Picture) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    url = f"data:image/jpeg;base64,{b64encode(part.jpeg).decode()}"
    return {"type": "image_url", "image_url": {"url": url, "detail": part.detail}}


@lru_cache(maxsize=256)
def _strict_form(schema_json: str) -> dict[str, Any]:
    schema = json.loads(schema_json)
    return _strict(schema, schema.get("$defs", {}))


def _strict(schema: dict[str, Any], shared: dict[str, Any]) -> dict[str, Any]:
    """Strict mode wants every field required, `anyOf` for unions, and nothing beside a `$ref`."""
    schema = {word: it for word, it in schema.items() if word not in ("default", "discriminator")}
    if "$ref" in schema and len(schema) > 1:
        return _strict(shared[schema.pop("$ref").removeprefix("#/$defs/")] | schema, shared)
    for word in schema.keys() & {"$defs", "properties"}:
        schema[word] = {name: _strict(inner, shared) for name, inner in schema[word].items()}
    for word in schema.keys() & {"anyOf", "oneOf"}:
        schema["anyOf"] = [_strict(inner, shared) for inner in schema.pop(word)]
    if "items" in schema:
        schema["items"] = _strict(schema["items"], shared)
    if "properties" in schema:
        schema["required"] = list(schema["properties"])
    return schema
