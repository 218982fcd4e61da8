"""The kinds of file that hold messages. Each gives them as MCAP's records, which fit them all."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO, cast

from episodes.formats.bags import COMPRESSED, storage_of
from episodes.formats.errors import reading
from episodes.formats.topics.containers.base import Container, Contents
from episodes.formats.topics.containers.mcap import McapFile
from episodes.formats.topics.containers.ros1 import Ros1File
from episodes.formats.topics.containers.sqlite import has_unmerged_writes, open_sqlite
from episodes.formats.topics.containers.zstd import unpacked
from inputs.locations import Location, on_disk


@contextmanager
def open_container(path: Location, contents: Contents) -> Iterator[Container]:
    """Open one file. What is learnt of it goes into `contents`."""
    storage = storage_of(path.name)
    with ExitStack() as stack:
        with reading(path, kind="an MCAP log" if storage == "mcap" else "a ROS bag"):
            plain = path
            if path.suffix.lower() in COMPRESSED:
                plain = stack.enter_context(unpacked(path, contents))
            container: Container
            if storage == "sqlite":
                contents.cut_short |= has_unmerged_writes(path)
                local = stack.enter_context(on_disk(plain))
                container = stack.enter_context(open_sqlite(local, contents))
            else:
                file = cast(BinaryIO, stack.enter_context(plain.open("rb")))
                container = (Ros1File if storage == "ros1" else McapFile)(file, contents)
        yield container
