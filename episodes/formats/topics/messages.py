"""A message as it was logged, and as it is once decoded."""

from contextlib import suppress
from dataclasses import dataclass

from episodes.formats.sources import Topic
from episodes.formats.topics.containers.zstd import plain_message
from episodes.formats.topics.decoding import Decoder, Fields

WILD_STAMP_S = 60
NANOSECONDS = 1e9


@dataclass(frozen=True)
class Delivery:
    arrived_s: float
    fields: Fields | None
    """None if the message cannot be decoded."""
    encoding: str
    """What to call its encoding, should that be the cause."""

    @property
    def stamp_s(self) -> float | None:
        """When the sender says that it was taken."""
        fields = self.fields or {}
        header = fields.get("header")
        stamp = header.get("stamp") if isinstance(header, dict) else fields.get("timestamp")
        if isinstance(stamp, dict):
            parts = (("sec", "secs", "seconds"), ("nanosec", "nsec", "nsecs", "nanos"))
            with suppress(TypeError, ValueError, OverflowError):
                whole, nanos = (sum(float(stamp.get(key, 0)) for key in keys) for keys in parts)
                return whole + nanos / NANOSECONDS
        return stamp if isinstance(stamp, float) else None

    def time_s(self, source: Topic) -> float:
        stamp_s = self.stamp_s if source.stamped else None
        if stamp_s is not None and abs(stamp_s - self.arrived_s) < WILD_STAMP_S:
            return stamp_s - source.origin_s
        return self.arrived_s - source.origin_s


@dataclass(frozen=True)
class Kind:
    """The type of a channel's messages, and how to decode them."""

    name: str
    encoding: str
    decoder: Decoder


@dataclass(frozen=True, slots=True)
class Logged:
    topic: str
    kind: Kind
    log_time: int
    data: bytes

    def decode(self) -> Delivery:
        fields = self.kind.decoder(plain_message(self.data))
        return Delivery(self.log_time / NANOSECONDS, fields, self.kind.encoding)
