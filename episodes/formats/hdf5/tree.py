"""The contents of one HDF5 file. The format can point into any other file; that is not followed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import h5py

from episodes.formats.errors import Missing, NotRead, reading
from inputs.locations import Location, opened

# h5py maps the library's errors onto these.
DAMAGE = (KeyError, ValueError, TypeError, RuntimeError)
ELSEWHERE = "It is a link, or is stored in another file, and is not followed."
DEEPEST = 6


@contextmanager
def open_hdf5(path: Location) -> Iterator[h5py.File]:
    # Locking fails on read-only and network file systems.
    with (
        reading(path, *DAMAGE, kind="HDF5"),
        opened(path) as handle,
        h5py.File(handle, "r", locking=False) as file,
    ):
        yield file


def _link(group: h5py.Group, name: str) -> int | None:
    """The kind of link with this name. `Group.get` takes several times as long to say."""
    links, key = group.id.links, name.encode()
    return links.get_info(key).type if name and links.exists(key) else None


def child(group: h5py.Group, name: str) -> Any:
    """A group's member, or None for any link: even a soft one can lead out of the file."""
    if _link(group, name) != h5py.h5l.TYPE_HARD:
        return None
    node = group[name]
    return None if isinstance(node, h5py.Dataset) and (node.external or node.is_virtual) else node


def find(file: h5py.File, path: str) -> Any:
    node = file
    for name in filter(None, path.split("/")):
        if not isinstance(node, h5py.Group) or _link(node, name) is None:
            raise Missing("The file has no such array.")
        if (node := child(node, name)) is None:
            raise NotRead(ELSEWHERE)
    if isinstance(node, h5py.Dataset):
        ensure_filters(node)
    return node


def ensure_filters(array: h5py.Dataset) -> None:
    """Raise if an array's compression filter is lacking, or it would read as if damaged."""
    layout = array.id.get_create_plist()
    for number, *_ in map(layout.get_filter, range(layout.get_nfilters())):
        if not h5py.h5z.filter_avail(number):
            raise NotRead(f"It is compressed by the HDF5 filter {number}, which is not supported.")


def arrays(group: h5py.Group) -> dict[str, h5py.Dataset | None]:
    """Every array under the group by its path, with None for those that lie elsewhere."""
    found: dict[str, h5py.Dataset | None] = {}
    waiting, entered = [("", group)], {group}
    while waiting:
        prefix, parent = waiting.pop()
        for name in (name for name in parent if isinstance(name, str)):
            node = child(parent, name)
            if node is None or isinstance(node, h5py.Dataset):
                found[prefix + name] = node
            elif isinstance(node, h5py.Group) and node not in entered:
                entered.add(node)
                if prefix.count("/") < DEEPEST:
                    waiting.append((f"{prefix}{name}/", node))
    return dict(sorted(found.items()))
