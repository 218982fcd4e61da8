"""A TFRecord file: each record is its length, a checksum, a `tf.train.Example` and a checksum."""

import io
import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import google_crc32c
from google.protobuf import descriptor_pb2, message_factory
from google.protobuf.message import DecodeError

from episodes.formats.errors import Missing, NotRead, Unreadable, ensure_memory, reading
from inputs.locations import Location

HEADER, FOOTER = struct.Struct("<QI"), struct.Struct("<I")
CUT_SHORT = "The file is cut short."
# No protobuf message is larger.
LARGEST_RECORD = 2 << 30
Example = Mapping[str, Any]


class LostPlace(Unreadable):
    """A record's length is damaged, so nothing says where the next one starts."""


def masked_crc(data: bytes) -> int:
    crc: int = google_crc32c.value(data)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


class Shard:
    def __init__(self, file: io.BufferedIOBase) -> None:
        self.file, self.size = file, file.seek(0, io.SEEK_END)

    def end_of(self, offset: int) -> int:
        """Where the record that starts here ends."""
        if offset >= self.size:
            raise Missing("The file ends before this episode.")
        self.file.seek(offset)
        header = self.file.read(HEADER.size)
        if len(header) < HEADER.size:
            raise Unreadable(CUT_SHORT)
        length, crc = HEADER.unpack(header)
        if crc != masked_crc(header[:8]):
            if not offset and header.startswith(b"\x1f\x8b\x08"):
                raise NotRead("The file is compressed with gzip, which is not supported.")
            raise LostPlace("The header of its record is damaged.")
        end = offset + HEADER.size + int(length) + FOOTER.size
        if end > self.size:
            raise Unreadable(CUT_SHORT)
        return end

    def example(self, offset: int) -> Example:
        length = self.end_of(offset) - offset - HEADER.size - FOOTER.size
        if length > LARGEST_RECORD:
            raise NotRead("Its record is larger than the limit of 2 GB.")
        data = self.file.read(length)
        if self.file.read(FOOTER.size) != FOOTER.pack(masked_crc(data)):
            raise Unreadable("Its record does not match its checksum.")
        try:
            features: Example = example_class().FromString(data).features.feature
        except DecodeError as error:
            ensure_memory(2 * length)
            raise NotRead("Its record is not a tf.train.Example.") from error
        return features


@contextmanager
def open_shard(path: Location) -> Iterator[Shard]:
    with reading(path, kind="TFRecord"), path.open("rb") as file:
        yield Shard(file)


def values_of(example: Example, key: str) -> Sequence[Any]:
    """A feature's bytes, floats or integers, with those of all steps end to end."""
    if key not in example:
        raise Missing("Its record lacks a feature that the dataset declares.")
    kind = example[key].WhichOneof("kind")
    values: Sequence[Any] = getattr(example[key], kind).value if kind else ()
    return values


@cache
def example_class() -> Any:
    """The message of TensorFlow's `example.proto`."""
    field = descriptor_pb2.FieldDescriptorProto
    one, many = field.LABEL_OPTIONAL, field.LABEL_REPEATED
    file = descriptor_pb2.FileDescriptorProto(name="example.proto", syntax="proto3")
    feature = file.message_type.add(name="Feature")
    feature.oneof_decl.add(name="kind")
    lists = {"bytes": field.TYPE_BYTES, "float": field.TYPE_FLOAT, "int64": field.TYPE_INT64}
    for number, (name, kind) in enumerate(lists.items(), start=1):
        values = file.message_type.add(name=f"{name.title()}List")
        values.field.add(name="value", number=1, type=kind, label=many)
        feature.field.add(
            name=f"{name}_list", number=number, type_name=values.name, label=one, oneof_index=0
        )
    features = file.message_type.add(name="Features")
    entry = features.nested_type.add(name="FeatureEntry")
    entry.options.map_entry = True
    entry.field.add(name="key", number=1, type=field.TYPE_STRING, label=one)
    entry.field.add(name="value", number=2, type_name="Feature", label=one)
    features.field.add(name="feature", number=1, type_name=entry.name, label=many)
    example = file.message_type.add(name="Example")
    example.field.add(name="features", number=1, type_name="Features", label=one)
    return message_factory.GetMessages([file])["Example"]
