"""The messages of one recording, from each of its files in turn."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

import numpy as np
from mcap.records import Channel, Message

from episodes.formats.errors import Unreadable, reading
from episodes.formats.sources import Topic
from episodes.formats.topics.containers import open_container
from episodes.formats.topics.containers.base import OFFSET_BITS, Container, Contents, Index, Times
from episodes.formats.topics.decoding import decoder_for
from episodes.formats.topics.messages import Kind, Logged
from inputs.locations import Location, stamp_of


@dataclass(frozen=True)
class Files:
    """A recording's files in their order. It equals another only while none has been written to."""

    paths: tuple[Location, ...]
    stamps: tuple[object, ...]

    @classmethod
    def of(cls, root: Location, source: Topic) -> "Files":
        paths = tuple(root / part.path for part in source.parts())
        return cls(paths, tuple(map(_stamp, paths)))


def _stamp(path: Location) -> object:
    try:
        return stamp_of(path) if path.is_file() else None
    except OSError:
        # Opening the file tells what is wrong.
        return None


class Bag:
    """One file is open at a time, since each may need a decompressed copy."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.contents = [Contents() for _ in files.paths]
        self.lost: dict[int, Unreadable] = {}
        """Why nothing can be read of a file, by its place."""
        self.unindexed: list[int] = []
        self.offset = 0
        """Where to find the latest message again, with `messages_at`."""
        self._kinds: dict[tuple[int, str, int], Kind] = {}
        self._open: tuple[int, Container] | None = None
        self._stack = ExitStack()

    @property
    def cut_short(self) -> bool:
        return any(each.cut_short for each in self.contents)

    @property
    def damaged(self) -> bool:
        return any(each.damaged for each in self.contents)

    def channels(self) -> Iterator[tuple[str, str]]:
        """The topic and the type of each channel that has been met."""
        for contents in self.contents:
            for channel in contents.channels.values():
                yield channel.topic, _type_of(contents, channel)

    def index(self) -> Index:
        """What the files' indexes tell together. It has chunks only if it has them all."""
        counts, end_time, chunks, whole = Counter[str](), 0, [], True
        for place, container in self.containers():
            if index := container.index():
                counts += index.counts
                end_time = max(end_time, index.end_time)
                chunks += [((place << OFFSET_BITS) + at, time) for at, time in index.chunks]
            else:
                self.unindexed.append(place)
            whole &= bool(index and index.chunks)
        return Index(counts, end_time, chunks if whole else [])

    def indexed_times(self, topic: str) -> Times | None:
        times = []
        for _, container in self.containers():
            if (own := container.indexed_times(topic)) is None:
                return None
            times.append(own)
        return np.concatenate(times)

    def messages(self, topics: Collection[str] | None = None) -> Iterator[Logged]:
        """In the order of the files."""
        for place, container in self.containers():
            yield from self._logged(place, container, container.messages(topics), topics)

    def messages_at(self, offset: int, topic: str) -> Iterator[Logged]:
        place, within = divmod(offset, 1 << OFFSET_BITS)
        if container := self._container(place):
            yield from self._logged(place, container, container.messages_at(within), [topic])

    def adopt(self, other: "Bag") -> None:
        """Take over what another reading has learnt of all the files."""
        self.lost |= other.lost
        for own, theirs in zip(self.contents, other.contents, strict=True):
            own.schemas |= theirs.schemas
            own.channels |= theirs.channels
            own.damaged |= theirs.damaged
            own.cut_short |= theirs.cut_short

    def containers(self) -> Iterator[tuple[int, Container]]:
        """Each file that can be opened, after its place. Raises if none can."""
        for place in range(len(self.contents)):
            if container := self._container(place):
                yield place, container
        if len(self.lost) == len(self.contents):
            raise self.lost[0]

    def close(self) -> None:
        self._open = None
        self._stack.close()

    def _container(self, place: int) -> Container | None:
        if place not in self.lost and not (self._open and self._open[0] == place):
            self.close()
            opening = open_container(self.files.paths[place], self.contents[place])
            try:
                self._open = place, self._stack.enter_context(opening)
            except Unreadable as error:
                self.lost[place] = error
        return self._open[1] if self._open and place not in self.lost else None

    def _logged(
        self,
        place: int,
        container: Container,
        messages: Iterator[Message],
        topics: Collection[str] | None,
    ) -> Iterator[Logged]:
        for message in messages:
            channel = container.contents.channels[message.channel_id]
            if topics is None or channel.topic in topics:
                self.offset = (place << OFFSET_BITS) + container.offset
                yield Logged(
                    channel.topic, self._kind(place, channel), message.log_time, message.data
                )

    def _kind(self, place: int, channel: Channel) -> Kind:
        contents, encoding = self.contents[place], channel.message_encoding
        if (key := (place, encoding, channel.schema_id)) not in self._kinds:
            decoder = decoder_for(encoding, contents.schemas.get(channel.schema_id))
            self._kinds[key] = Kind(_type_of(contents, channel), encoding, decoder)
        return self._kinds[key]


def _type_of(contents: Contents, channel: Channel) -> str:
    schema = contents.schemas.get(channel.schema_id)
    return (schema.name if schema else "") or channel.message_encoding


@contextmanager
def open_bag(files: Files) -> Iterator[Bag]:
    with closing(Bag(files)) as bag:
        place, _ = next(bag.containers())
        with reading(files.paths[place], kind="a log"):
            yield bag
