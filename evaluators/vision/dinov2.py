"""DINOv2's forward pass over the published tensors, with no deep-learning runtime."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image, Resampling

Array = NDArray[np.float32]

PATCH_PX, HEAD_WIDTH = 14, 64
MEAN, STD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


@dataclass(frozen=True)
class Dinov2:
    # The SHA-256 of the file that the tensors came from.
    digest: str
    tensors: Mapping[str, Array] = field(repr=False)

    def embed(self, frame: Image, size_px: int) -> Array:
        """Two rows of unit length: the class token, and the mean of the patches."""
        tokens = self.tokens(pixels_of(frame, size_px))
        rows = np.stack([tokens[0], tokens[1:].mean(axis=0)])
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True), np.float32)

    def tokens(self, pixels: Array) -> Array:
        """What transformers calls the last hidden state."""
        x, depth = self._patches(pixels), 0
        while (layer := f"encoder.layer.{depth}") + ".norm1.weight" in self.tensors:
            attended = self._attend(self._norm(x, f"{layer}.norm1"), f"{layer}.attention")
            x = x + attended * self.tensors[f"{layer}.layer_scale1.lambda1"]
            hidden = _gelu(self._linear(self._norm(x, f"{layer}.norm2"), f"{layer}.mlp.fc1"))
            fed = self._linear(hidden, f"{layer}.mlp.fc2")
            x = x + fed * self.tensors[f"{layer}.layer_scale2.lambda1"]
            depth += 1
        return self._norm(x, "layernorm")

    def _patches(self, pixels: Array) -> Array:
        rows, columns = (side // PATCH_PX for side in pixels.shape[:2])
        cut = pixels.reshape(rows, PATCH_PX, columns, PATCH_PX, 3).transpose(0, 2, 4, 1, 3)
        patches = self._linear(
            cut.reshape(rows * columns, -1), "embeddings.patch_embeddings.projection"
        )
        [places] = self.tensors["embeddings.position_embeddings"]
        side = math.isqrt(len(places) - 1)
        down = _bicubic(side, rows) @ places[1:].reshape(side, -1)
        grid = _bicubic(side, columns) @ down.reshape(rows, side, -1)
        first = self.tensors["embeddings.cls_token"][0] + places[0]
        return np.concatenate([first, patches + grid.reshape(patches.shape)])

    def _attend(self, x: Array, name: str) -> Array:
        query, key, value = (
            self._linear(x, f"{name}.attention.{part}")
            .reshape(len(x), -1, HEAD_WIDTH)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = (query / math.sqrt(HEAD_WIDTH)) @ key.swapaxes(1, 2)
        shares = np.exp(scores - scores.max(axis=2, keepdims=True))
        mixed = shares @ value / shares.sum(axis=2, keepdims=True)
        return self._linear(mixed.swapaxes(0, 1).reshape(x.shape), f"{name}.output.dense")

    def _linear(self, x: Array, name: str) -> Array:
        weight = self.tensors[f"{name}.weight"]
        return np.asarray(x @ weight.reshape(len(weight), -1).T + self.tensors[f"{name}.bias"])

    def _norm(self, x: Array, name: str) -> Array:
        x = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-6)
        return np.asarray(x * self.tensors[f"{name}.weight"] + self.tensors[f"{name}.bias"])


def pixels_of(frame: Image, size_px: int) -> Array:
    """The whole frame in its own shape, with about the area of a square of this side.

    The usual centre crop would cut off the edges of the table, where dropped things land.
    """
    scale = size_px / math.sqrt(frame.width * frame.height)
    width, height = (PATCH_PX * max(1, round(side * scale / PATCH_PX)) for side in frame.size)
    resized = frame.convert("RGB").resize((width, height), Resampling.BICUBIC)
    return np.asarray((np.asarray(resized, np.float32) / 255 - MEAN) / STD)


def _gelu(x: Array) -> Array:
    """Abramowitz and Stegun's 26.2.17 is right to single precision, and faster than SciPy's."""
    size = np.abs(x)
    t, series = 1 / (1 + 0.2316419 * size), np.zeros_like(x)
    for term in (1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.319381530):
        series += term
        series *= t
    tail = series * np.exp(-0.5 * np.minimum(size, 10) ** 2) / math.sqrt(2 * math.pi)
    return np.asarray(np.maximum(x, 0) - size * tail)


def _bicubic(before: int, after: int) -> Array:
    """The matrix that resamples one axis as PyTorch does. Pillow's kernel is another."""
    centres = (np.arange(after)[:, None] + 0.5) * before / after - 0.5
    taps = np.floor(centres).astype(int) + np.arange(-1, 3)
    t, a = np.abs(centres - taps), -0.75
    shares = np.where(t <= 1, ((a + 2) * t - a - 3) * t * t + 1, a * (((t - 5) * t + 8) * t - 4))
    matrix = np.zeros((after, before), np.float32)
    np.add.at(matrix, (np.arange(after)[:, None], taps.clip(0, before - 1)), shares)
    return matrix
