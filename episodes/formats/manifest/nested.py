"""Numbers under a key of a JSON or JSON Lines file."""

import json
from functools import lru_cache
from typing import Any

from episodes.formats.errors import Missing, Unreadable
from episodes.formats.manifest.columns import Numbers, as_rows, by_position, choose, joined
from episodes.formats.sources import Samples
from inputs.errors import suggestion
from inputs.locations import Location, stamp_of
from inputs.tables import LIMIT_MB
from inputs.text import read_text


def read_json(path: Location, source: Samples) -> Numbers:
    whole = _document(path, stamp_of(path))
    node = _find(whole, source.key) if source.key else whole
    sample = next((row for row in node if row is not None), None) if type(node) is list else node
    stamps = None
    headings = list(sample) if isinstance(sample, dict) else []
    if isinstance(source.time, str) and not source.time.isdigit() and source.time not in headings:
        stamps = as_rows(_find(whole, source.time))[:, 0]
        source = source.model_copy(update={"time": None})
    if headings:
        names, clock = choose(headings, source.model_copy(update={"key": None}))
        columns = {name: as_rows(_find(node, name)) for name in filter(None, [*names, clock])}
        numbers = joined(columns, names, clock)
    else:
        numbers = by_position(as_rows(node), source)
    return numbers if stamps is None else Numbers(numbers.values, numbers.names, stamps)


def read_words(path: Location, key: str) -> str:
    """The text under a key, or the first of several."""
    found = _find(_document(path, stamp_of(path)), key)
    texts = found if isinstance(found, list) else [found]
    return next((text for text in texts if isinstance(text, str) and text.strip()), "")


@lru_cache(maxsize=1)
def _document(path: Location, _stamp: object) -> Any:
    """Kept, since the next signal is usually in the same file."""
    text = read_text(path, limit_mb=LIMIT_MB)
    if path.suffix.lower() == ".jsonl":
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise Unreadable(f"The file, line {error.lineno}: not valid JSON: {error.msg}.") from error


def _find(node: Any, key: str) -> Any:
    """Dots lead into nested objects, unless a name has them. Lists of records give a value each."""
    if isinstance(node, list) and any(isinstance(record, dict) for record in node):
        found = [_lookup(record, key) for record in node]
        if any(value is not None for value in found):
            return found
        node = next(record for record in node if isinstance(record, dict))
    elif (value := _lookup(node, key)) is not None:
        return value
    hint = suggestion(key, node) if isinstance(node, dict) else ""
    raise Missing(f"The file has no key {key!r}.{hint}")


def _lookup(node: Any, key: str) -> Any:
    if isinstance(node, list):
        found = [_lookup(record, key) for record in node if isinstance(record, dict)]
        return found if any(value is not None for value in found) else None
    if not isinstance(node, dict):
        return None
    if key in node:
        return node[key]
    inner = (_lookup(node[k], key[len(k) + 1 :]) for k in node if key.startswith(f"{k}."))
    return next((value for value in inner if value is not None), None)
