"""Whether a dataset calls an episode a success. No judge is ever shown this."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from episodes.formats.episode import Episode
from episodes.formats.errors import Unreadable
from episodes.formats.parquet import read_batches, scalars
from episodes.formats.sources import Rows, Samples
from inputs.errors import BadInput
from inputs.locations import Location
from inputs.text import read_text

FIELDS = (
    "success",
    "is_success",
    "episode_success",
    "is_episode_successful",
    "successful",
    "next_success",
    "outcome",
)
COLUMNS = (*FIELDS[:-1], "next.success")
WORDS = dict.fromkeys(("true", "yes", "1", "1.0", "success", "successful"), True) | dict.fromkeys(
    ("false", "no", "0", "0.0", "failure", "fail", "failed"), False
)
LIMIT_MB = 50


def plain(key: str) -> str:
    return re.sub(r"\W+", "_", key.casefold())


def claim_in(fields: Mapping[str, object]) -> bool | None:
    known = {plain(key): value for key, value in fields.items() if plain(key) in FIELDS}
    said = (WORDS.get(str(known.get(field)).strip().casefold()) for field in FIELDS)
    return next((claim for claim in said if claim is not None), None)


def claim_in_logs(episode: Episode) -> bool | None:
    """From a LeRobot column, or a field of a JSON log. The checks report what cannot be read."""
    sources = [log.source for log in episode.logs]
    rows = [source for source in sources if isinstance(source, Rows)]
    files = {source.path for source in sources if isinstance(source, Samples) and not source.rows}
    with suppress(Unreadable, BadInput, ValueError, RecursionError):
        claims = [_in_rows(episode.root, one) for one in rows]
        claims += [_in_json(episode.root / one) for one in sorted(files) if one.endswith(".json")]
        return next((claim for claim in claims if claim is not None), None)
    return None


def _in_rows(root: Location, rows: Rows) -> bool | None:
    """A simulator marks only the frames at the goal, so one true row is a success."""
    batches = list(read_batches(root, rows, COLUMNS))
    for name in COLUMNS:
        parts = [scalars(batch[name]) for batch in batches if name in batch.schema.names]
        if parts and not np.isnan(values := np.concatenate(parts)).all():
            return bool((values > 0).any())
    return None


def _in_json(path: Location) -> bool | None:
    content = json.loads(read_text(path, limit_mb=LIMIT_MB))
    return claim_in(content) if isinstance(content, dict) else None
