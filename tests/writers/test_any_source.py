"""Sources that are no videos become clips like any other."""

import numpy as np
import pytest

from episodes.formats import open_dataset
from episodes.formats.signals import read_signals
from episodes.writers.clips import write_clips
from episodes.writers.pieces import Piece
from tests.formats.reading import numbers
from tests.formats.stores import write_buffer
from tests.formats.test_folders import write_pictures


def write_folder(root):
    write_pictures(root / "take", [f"{n:04}.png" for n in range(12)])


@pytest.mark.parametrize("write", [write_buffer, write_folder])
def test_clips_hold_the_same_pictures_and_signals(tmp_path, write):
    write(tmp_path / "in")
    source = open_dataset(tmp_path / "in").episodes[-1]
    write_clips([Piece(source)], tmp_path / "out")
    [copy] = open_dataset(tmp_path / "out").episodes
    assert numbers(copy) == numbers(source) != []
    before, after = read_signals(source), read_signals(copy)
    assert before.keys() == after.keys()
    assert all(np.array_equal(before[name].values, after[name].values) for name in before)
