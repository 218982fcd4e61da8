"""An episode as the embeddings of its key frames. No time, count or measurement is among them."""

import hashlib
import inspect
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL.Image import Image

from evaluators.builtin.base import Shown
from evaluators.evidence.cache import Cache, digest
from evaluators.evidence.moments import SHEET_MOMENTS
from evaluators.vision.dinov2 import Array, Dinov2

EVENTS = ("grasp", "release")
SHEET_STEPS = SHEET_MOMENTS - 1


@dataclass(frozen=True)
class Described:
    # What the classifier reads.
    features: Array
    # How it ends, at unit length. Likeness is measured on this.
    ending: Array


def last_frames(shown: Shown) -> list[Image]:
    return shown.footage.frames([shown.view.duration_s or 0])[0]


@dataclass(frozen=True)
class Describer:
    encoder: Dinov2
    size_px: int
    between: int

    def describe(self, shown: Shown) -> Described:
        """How the episode ends, and how each other kind of key frame differs from its start."""
        cache, frames = shown.footage.cache("embeddings"), shown.footage.frames
        first, last = self._mean(frames([0]), cache), self._mean([last_frames(shown)], cache)
        others = [self._mean(frames(t), cache) if t else first for t in self._other_times(shown)]
        ending = last[:, 0].ravel()
        return Described(
            features=np.ravel([last, *(other - first for other in (last, *others))]),
            ending=ending / np.linalg.norm(ending),
        )

    def _other_times(self, shown: Shown) -> list[list[float]]:
        """The last grasp, the last release and some of the sheet's moments: all decoded already."""
        events = shown.view.events
        times = [sorted(e.time_s for e in events if e.kind == kind)[-1:] for kind in EVENTS]
        if self.between:
            sheet, parts = shown.footage.sheet("low").times_s, self.between + 1
            times.append([sheet[round(SHEET_STEPS * n / parts)] for n in range(1, parts)])
        return times

    def _mean(self, moments: list[list[Image]], cache: Cache) -> Array:
        embedded = [[self._embed(frame, cache) for frame in cameras] for cameras in moments]
        return np.asarray(np.mean(embedded, axis=0))

    def _embed(self, frame: Image, cache: Cache) -> Array:
        pixels = hashlib.sha256(frame.tobytes()).hexdigest()
        name = digest(self.encoder.digest, _code(), self.size_px, frame.size, pixels)
        stored = cache.get(name, lambda: self.encoder.embed(frame, self.size_px).tobytes())
        return np.frombuffer(stored, np.float32).reshape(2, -1)


@lru_cache
def _code() -> str:
    """No embedding outlives a change to the code that made it."""
    return digest(Path(inspect.getfile(Dinov2)).read_text(encoding="utf-8"))
