"""A model, as an evaluator's file describes it."""

from typing import Any, Literal

from pydantic import Field, SerializationInfo, SerializerFunctionWrapHandler, model_serializer

from rubrics.fields import Part

# How a model is reached and paid for changes none of its answers, and so makes no new version.
ACCESS = {"url", "key_variable", "price", "concurrency", "per_minute", "timeout_s"}
WITHOUT_ACCESS = {"access": False}


class Price(Part):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class Model(Part):
    api: Literal["openai", "anthropic"] = "openai"
    name: str = Field(min_length=1, max_length=200)
    max_tokens: int = Field(4000, ge=16, le=128_000)
    temperature: float | None = Field(None, ge=0, le=2)
    stamped_times: bool = Field(False, description="It can name only the times that it was shown.")

    url: str | None = None
    key_variable: str | None = None
    price: Price | None = None
    concurrency: int = Field(8, ge=1, le=1000)
    per_minute: int | None = Field(None, ge=1)
    timeout_s: float = Field(180, gt=0, le=3600)

    @model_serializer(mode="wrap")
    def _dump(self, dump: SerializerFunctionWrapHandler, info: SerializationInfo) -> Any:
        hidden = ACCESS if info.context == WITHOUT_ACCESS else ()
        return {field: value for field, value in dump(self).items() if field not in hidden}
