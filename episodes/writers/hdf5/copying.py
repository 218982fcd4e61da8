"""Copying a group member by member, since HDF5's own copy would take along what it links to."""

import posixpath
from collections.abc import Container

import h5py

from episodes.formats.hdf5.tree import child
from episodes.writers.hdf5.cutting import Cut
from episodes.writers.pieces import Piece, Written


def copy_episode(
    piece: Piece, old: h5py.Group, new: h5py.Group, barred: Container[h5py.Group] = ()
) -> Written:
    """`barred` are the groups that hold other episodes."""
    cut = Cut.of(piece)
    left_out = _copy_members(old, new, barred, cut)
    if cut:
        cut.mend(new)
    new.attrs.update(piece.metadata)
    # A table beside the file may have given it.
    if piece.source.instruction:
        new.attrs["keepset_instruction"] = piece.source.instruction
    steps = cut.stop - cut.first if cut else piece.source.length or 0
    return Written(new.name, None, steps, tuple(left_out))


def _copy_members(
    old: h5py.Group, new: h5py.Group, barred: Container[h5py.Group], cut: Cut | None
) -> list[str]:
    """Whole arrays go as they are stored, still compressed. Returns the links that are left out."""
    copies, waiting, left_out = {old: new.name}, [(old, new)], []
    while waiting:
        source, target = waiting.pop()
        copy_attributes(source, target)
        for name in source:
            node = child(source, name)
            if node is None and (inner := _inner_target(source, name, old)):
                target[name] = h5py.SoftLink(posixpath.join(new.name, inner))
            elif node in copies:
                target[name] = new.file[copies[node]]
            elif node is None or node in barred:
                left_out.append(posixpath.relpath(f"{source.name}/{name}", old.name))
            else:
                copies[node] = posixpath.join(target.name, name)
                if isinstance(node, h5py.Group):
                    is_ordered = bool(node.id.get_create_plist().get_link_creation_order())
                    waiting.append((node, target.create_group(name, track_order=is_ordered)))
                elif cut and (part := cut.write(node, target, name)) is not None:
                    copy_attributes(node, part)
                else:
                    source.copy(node, target, name)
    return left_out


def _inner_target(group: h5py.Group, name: str, top: h5py.Group) -> str | None:
    """Where a soft link leads, by its text alone, if that is under `top`."""
    link = group.get(name, getlink=True)
    if not isinstance(link, h5py.SoftLink):
        return None
    path: str = posixpath.relpath(posixpath.join(group.name, link.path), top.name)
    return None if path.split("/")[0] in ("..", ".") else path


def copy_attributes(old: h5py.HLObject, new: h5py.HLObject) -> None:
    """Each in its own type. A reference would point at nothing in another file."""
    for key in old.attrs:
        kind = old.attrs.get_id(key).dtype
        if not h5py.check_ref_dtype(kind):
            new.attrs.create(key, old.attrs[key], dtype=kind)
