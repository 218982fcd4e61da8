"""The base of every model that is stored as JSON, so that a new field needs a default."""

from pydantic import BaseModel, ConfigDict


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
