"""A piece's times, on its own clock."""

import json
import math
from collections.abc import Iterable

from episodes.formats.episode import Camera
from episodes.writers.pieces import Piece, Span

# In an episode's metadata: the stretches not to train on, as JSON pairs of seconds.
MASKS = "keepset_masks"


def kept(piece: Piece, duration_s: float = math.inf) -> Span:
    """On the signals' clock: what is asked for, and what every camera covers without its lag."""
    start_s, end_s = piece.span or (0, math.inf)
    lags = [0, *piece.lags_s.values()]
    return max(start_s, -min(lags)), min(end_s, duration_s - max(lags))


def moved(span: Span, piece: Piece, within: Span) -> Span | None:
    """Where a span lies in the written episode. None if nothing of it is left."""
    start_s, end_s = max(span[0], within[0]), min(span[1], within[1])
    if end_s <= start_s:
        return None
    start_s, end_s = (round((at - within[0]) * piece.speed, 6) for at in (start_s, end_s))
    return start_s, end_s


def masks(piece: Piece, within: Span) -> list[Span]:
    """Its own, and those that an earlier writing left in its source."""
    spans = (moved(span, piece, within) for span in (*_stored(piece), *piece.masks))
    return sorted(span for span in spans if span)


def metadata(piece: Piece, within: Span) -> dict[str, str]:
    found = {key: text for key, text in piece.source.metadata.items() if key != MASKS}
    masked = masks(piece, within)
    return found | piece.metadata | ({MASKS: json.dumps(masked)} if masked else {})


def camera_for(piece: Piece, name: str) -> Camera:
    """The camera whose pictures go under this name."""
    return next(one for one in piece.source.cameras if one.name == piece.cameras.get(name, name))


def _stored(piece: Piece) -> Iterable[Span]:
    return [(start, end) for start, end in json.loads(piece.source.metadata.get(MASKS) or "[]")]
