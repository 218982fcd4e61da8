"""Some of an episode's steps, from each array that has a row a step."""

import math
from dataclasses import dataclass
from typing import Self

import h5py
import numpy as np

from episodes.formats.errors import NotRead
from episodes.formats.hdf5.arrays import BLOCK_BYTES
from episodes.formats.hdf5.tree import child, ensure_filters
from episodes.writers.clips import SLACK_S
from episodes.writers.pieces import Piece

# ALOHA's has a row a camera, and a column a step.
LENGTHS = "compress_len"
END_MARKS = ("dones", "done")
# An array no larger than a pose is a setting, such as a camera's matrix.
LARGEST_SETTING = 16


@dataclass(frozen=True)
class Cut:
    first: int
    stop: int
    steps: int

    @classmethod
    def of(cls, piece: Piece) -> Self | None:
        """The steps that the piece's clips hold. None if it is whole."""
        if piece.span is None:
            return None
        fps, steps = piece.source.fps or 0, piece.source.length or 0
        first, stop = (min(math.ceil((at - SLACK_S) * fps), steps) for at in piece.span)
        return cls(first, stop, steps)

    def write(self, array: h5py.Dataset, group: h5py.Group, name: str) -> h5py.Dataset | None:
        """Write the array's kept rows in its own compression. None if it is only a setting."""
        shape = array.shape or (0,)
        if name == LENGTHS and shape[1:] == (self.steps,):
            return group.create_dataset(name, data=array[:, self.first : self.stop])
        # Observations may have one row more, for what follows the last action.
        if (extra := shape[0] - self.steps) not in (0, 1):
            if (array.size or 0) <= LARGEST_SETTING:
                return None
            raise NotRead(
                f"Its array {array.name} has {shape[0]:,} rows for {self.steps:,} steps, so the "
                "fix cannot be applied to it. Export as clips."
            )
        ensure_filters(array)
        count = self.stop + extra - self.first
        kept = (count, *shape[1:])
        chunks = array.chunks and tuple(map(min, array.chunks, (max(n, 1) for n in kept)))
        new = group.create_dataset_like(name, array, shape=kept, chunks=chunks, maxshape=None)
        step = max(BLOCK_BYTES // max(array.nbytes // shape[0], 1), 1)
        for start in range(0, count, step):
            rows = array[self.first + start : self.first + min(start + step, count)]
            # Assignment would take rows of one length, in a ragged array, for a matrix.
            new.write_direct(rows, dest_sel=np.s_[start : start + len(rows)])
        if name in END_MARKS and np.any(array[-1]):
            new[-1] = array[-1]
        return new

    def mend(self, demo: h5py.Group) -> None:
        """Bring the attributes that describe the whole in line. LIBERO's has its first state."""
        if "num_samples" in demo.attrs:
            demo.attrs["num_samples"] = self.stop - self.first
        if self.first and "init_state" in demo.attrs:
            del demo.attrs["init_state"]
            if isinstance(states := child(demo, "states"), h5py.Dataset) and states.shape:
                demo.attrs["init_state"] = states[0]
