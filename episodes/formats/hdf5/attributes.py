"""What a file says of an episode in words: its rate, its instruction and any other attributes."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import h5py
import numpy as np

from episodes.formats.hdf5.tree import DAMAGE
from episodes.formats.roles.names import is_instruction

RATES = ("fps", "frame_rate", "framerate", "hz", "frequency", "control_freq", "control_frequency")
# robomimic and its relatives keep their settings as JSON in these.
SETTINGS = ("env_args", "ep_meta", "problem_info")
LONGEST_VALUE = 1000


def attributes(*groups: h5py.Group) -> dict[str, str]:
    """Each short value by name. Later groups overrule earlier ones."""
    found: dict[str, str] = {}
    for group in groups:
        for key in group.attrs:
            with suppress(OSError, RecursionError, *DAMAGE):
                value = group.attrs[key]
                pairs = _settings(json.loads(value)) if key in SETTINGS else [(key, value)]
                found |= {_text(name): text for name, each in pairs if (text := _text(each))}
    return found


def _settings(node: Any) -> Iterator[tuple[str, Any]]:
    for key, value in node.items() if isinstance(node, dict) else ():
        if key == "env_kwargs":
            yield from _settings(value)
        elif key in (*RATES, "env_name") or is_instruction(key):
            yield key, value


def _text(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    text = str(value) if isinstance(value, str | int | float | np.number | np.bool_) else ""
    text = text.encode(errors="replace").decode().replace("\0", "").strip()
    return text if len(text) <= LONGEST_VALUE else ""


def declared_rate(said: Mapping[str, str]) -> float | None:
    for key, value in said.items():
        with suppress(ValueError):
            if key.lower() in RATES and 0.001 <= float(value) <= 100_000:
                return float(value)
    return None


def instruction(said: Mapping[str, str], arrays: Mapping[str, h5py.Dataset]) -> str:
    texts = [text for key, text in said.items() if is_instruction(key)]
    for key, array in arrays.items():
        is_text = h5py.check_string_dtype(array.dtype) and array.size
        if is_text and is_instruction(key.rpartition("/")[2]):
            texts.append(_text(array[(0,) * array.ndim]))
    return next(filter(None, texts), "")
