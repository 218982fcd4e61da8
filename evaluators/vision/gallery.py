"""The training episodes that a version remembers, to say what a new one resembles."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from evaluators.builtin.base import Shown
from evaluators.evidence.pictures import Picture
from evaluators.vision.dinov2 import Array
from evaluators.vision.features import last_frames
from rubrics.answers import Answer

MOST_EXAMPLES, MOST_JPEG_BYTES = 100, 10_000
TILE_PX = 224
EACH_SIDE = 2
# An episode is far when it lies this many times further off than 95% of training gold does.
REACH, USUAL = 1.5, 95
# Embeddings are rounded, and training gold may all look the same.
LEAST_REACH = 0.02

Gallery = dict[str, Any]


@dataclass(frozen=True)
class Neighbour:
    """The last frame of a training episode, and what the experts said of it."""

    picture: Picture
    verdict: str
    reasons: list[str]


def collect(training: Sequence[tuple[Shown, Answer]], endings: Array) -> Gallery:
    chosen = _varied(endings, [(answer.verdict, *answer.reasons[:1]) for _, answer in training])
    distances = 1 - endings @ endings[chosen].T
    distances[chosen, range(len(chosen))] = np.inf
    usual = float(np.percentile(distances.min(axis=1), USUAL))
    return {
        "reach": round(max(REACH * usual, LEAST_REACH), 4),
        "endings": endings[chosen].astype(float).round(4).tolist(),
        "examples": [_example(*training[index]) for index in chosen],
    }


def is_far(ending: Array, gallery: Gallery) -> bool:
    return bool(_distances(ending, gallery).min() > gallery["reach"])


def neighbours(ending: Array, gallery: Gallery) -> list[Neighbour]:
    """The nearest Keeps and the nearest drops, nearest first, so that both can be compared."""
    examples = gallery["examples"]
    order = np.argsort(_distances(ending, gallery), kind="stable").tolist()
    kept = [index for index in order if examples[index]["verdict"] == "keep"]
    dropped = [index for index in order if index not in kept]
    nearest = kept[:EACH_SIDE] + dropped[:EACH_SIDE]
    return [_neighbour(examples[index]) for index in order if index in nearest]


def _distances(ending: Array, gallery: Gallery) -> Array:
    return 1 - np.array(gallery["endings"], np.float32) @ ending


def _varied(endings: Array, outcomes: Sequence[tuple[str, ...]]) -> list[int]:
    """Each outcome in turn gives the episode that is least like those it has given."""
    turns = []
    for outcome in sorted(set(outcomes), key=lambda outcome: (outcome[0] != "keep", outcome)):
        members = np.flatnonzero([other == outcome for other in outcomes])
        theirs, likeness, order = endings[members], np.full(len(members), -np.inf), []
        for _ in range(min(len(members), MOST_EXAMPLES)):
            pick = likeness.argmin()
            order.append(int(members[pick]))
            likeness = np.maximum(likeness, theirs @ theirs[pick])
            likeness[pick] = np.inf
        turns.append(order)
    return [index for index in chain(*zip_longest(*turns)) if index is not None][:MOST_EXAMPLES]


def _example(shown: Shown, answer: Answer) -> dict[str, Any]:
    tiles = [ImageOps.contain(frame, (TILE_PX, TILE_PX)) for frame in last_frames(shown)]
    picture = Image.new("RGB", (sum(t.width for t in tiles), max(t.height for t in tiles)))
    for number, tile in enumerate(tiles):
        picture.paste(tile, (sum(t.width for t in tiles[:number]), 0))
    while len(jpeg := _jpeg(picture)) > MOST_JPEG_BYTES:
        picture.thumbnail((max(picture.size) * 0.85,) * 2)
    return {
        "verdict": answer.verdict,
        "reasons": answer.reasons,
        "jpeg": base64.b64encode(jpeg).decode(),
    }


def _jpeg(picture: Image.Image) -> bytes:
    picture.save(buffer := io.BytesIO(), "JPEG", quality=70)
    return buffer.getvalue()


def _neighbour(example: dict[str, Any]) -> Neighbour:
    jpeg = base64.b64decode(example["jpeg"])
    width, height = Image.open(io.BytesIO(jpeg)).size
    picture = Picture(jpeg, width, height, times_s=(), detail="low")
    return Neighbour(picture, example["verdict"], example["reasons"])
