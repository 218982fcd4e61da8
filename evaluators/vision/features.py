"""An episode as the embeddings of its key frames. No time, count or measurement is among them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
from PIL.Image import Image

from evaluators.builtin.base import Shown
from evaluators.vision.dinov2 import Array, Dinov2
from judgments.view import View

EVENTS = ("grasp", "release")
SHEET_STEPS = 15


@dataclass(frozen=True)
class Described:
    # What the classifier reads.
    features: Array
    # How it ends, at unit length. Likeness is measured on this.
    ending: Array


def key_times(view: View, between: int) -> list[list[float]]:
    """The first frame, the last, the last grasp, the last release, and the moments between.

    Those between are among the sheet's, which are decoded already.
    """
    end_s = view.duration_s or 0
    events = (sorted(e.time_s for e in view.events if e.kind == kind)[-1:] for kind in EVENTS)
    steps = (round(SHEET_STEPS * n / (between + 1)) for n in range(1, between + 1))
    return [[0], [end_s], *events, [end_s * step / SHEET_STEPS for step in steps]]


@dataclass(frozen=True)
class Describer:
    encoder: Dinov2
    size_px: int
    between: int
    # Names the code, so that no embedding outlives a change to it.
    code: str

    def describe(self, shown: Shown) -> Described:
        """How the episode ends, and how each other kind of key frame differs from its start."""
        first, last, *others = (
            self._mean(shown, times) if times else None
            for times in key_times(shown.view, self.between)
        )
        assert first is not None
        assert last is not None
        changes = [(first if other is None else other) - first for other in (last, *others)]
        ending = last[:, 0].ravel()
        return Described(np.ravel([last, *changes]), ending / np.linalg.norm(ending))

    def _mean(self, shown: Shown, times_s: list[float]) -> Array:
        folder = shown.footage.folder / "embeddings"
        moments = shown.footage.frames(times_s)
        embedded = [[self._embed(frame, folder) for frame in cameras] for cameras in moments]
        return np.asarray(np.mean(embedded, axis=0))

    def _embed(self, frame: Image, folder: Path) -> Array:
        recipe = f"{self.encoder.digest} {self.code} {self.size_px} {frame.size}"
        path = folder / f"{hashlib.sha256(recipe.encode() + frame.tobytes()).hexdigest()}.npy"
        try:
            return np.asarray(np.load(path))
        except (OSError, ValueError, EOFError):
            embedding = self.encoder.embed(frame, self.size_px)
        folder.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=folder, delete=False) as draft:
            np.save(draft, embedding)
        Path(draft.name).replace(path)
        return embedding
