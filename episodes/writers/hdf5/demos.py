"""A file of `demo_N` groups, with only some of them."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import h5py
import numpy as np

from episodes.formats.hdf5 import tree
from episodes.formats.hdf5.arrays import MOST_ROWS
from episodes.formats.hdf5.reader import DEMO
from episodes.writers.hdf5.copying import copy_attributes, copy_episode
from episodes.writers.pieces import Piece, Written
from episodes.writers.staging import naming

MASK = "mask"


class Groups:
    """The file's demos and the groups above them, by address, so that none is held open."""

    def __init__(self, file: h5py.File, parent: h5py.Group) -> None:
        demos = (tree.child(parent, name) for name in parent if DEMO.fullmatch(str(name)))
        self._addresses = {_address(one) for one in demos if isinstance(one, h5py.Group)}
        self._addresses |= {_address(file["/"]), _address(parent)}

    def __contains__(self, node: object) -> bool:
        return isinstance(node, h5py.Group) and _address(node) in self._addresses


def _address(group: h5py.Group) -> int:
    return int(h5py.h5o.get_info(group.id).addr)


def write_demos(
    old: h5py.File, new: h5py.File, kept: Sequence[tuple[str, Piece]], stem: str
) -> list[Written]:
    """Write each piece of the demo at its path, numbered from 0."""
    above = posixpath.dirname(kept[0][0])
    old_parent, parent = tree.find(old, above), new.require_group(above)
    copy_attributes(old, new)
    copy_attributes(old_parent, parent)
    barred, written = Groups(old, old_parent), []
    renamed: dict[str, list[str]] = defaultdict(list)
    for number, (path, piece) in enumerate(kept):
        former = posixpath.basename(path)
        renamed[former].append(name := f"{former.rpartition('_')[0]}_{number}")
        demo = parent.create_group(name)
        with naming(piece):
            copied = copy_episode(piece, tree.find(old, path), demo, barred)
        steps = int(np.ravel(demo.attrs.setdefault("num_samples", copied.frames))[0])
        written.append(Written(f"{stem}/{name}", number, steps, copied.left_out))
    parent.attrs["total"] = sum(one.frames for one in written)
    if "num_demos" in parent.attrs:
        parent.attrs["num_demos"] = len(written)
    # Whatever else the file holds may show a dropped demo, or name one by its old number.
    others = [posixpath.join(above, str(n)) for n in old_parent if not DEMO.fullmatch(str(n))]
    others = sorted({*others, *(f"/{name}" for name in old if not DEMO.fullmatch(str(name)))})
    others = [path for path in others if path != above]
    if isinstance(masks := tree.child(old, MASK), h5py.Group):
        others.remove(f"/{MASK}")
        others += _write_masks(masks, new.create_group(MASK), renamed)
    return [replace(one, left_out=(*one.left_out, *others)) for one in written]


def _write_masks(
    old: h5py.Group, new: h5py.Group, renamed: Mapping[str, list[str]]
) -> Iterator[str]:
    """Write robomimic's filter keys, and yield those that are no lists of names."""
    copy_attributes(old, new)
    for key, array in tree.arrays(old).items():
        is_list = array is not None and array.ndim == 1 and array.size <= MOST_ROWS
        if array is None or not is_list or (array.size and array.dtype.kind not in "SO"):
            yield f"/{MASK}/{key}"
            continue
        listed = array.asstr(errors="replace")[()] if array.size else ()
        names = np.array([one for name in listed for one in renamed.get(name, ())], dtype="S")
        stored = names.astype(array.dtype) if array.dtype.kind == "O" else names
        copy_attributes(array, new.create_dataset(key, data=stored))
