"""Messages in ROS 2 CDR, ROS 1, protobuf or JSON, as plain dictionaries."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import lru_cache
from typing import Any

from mcap.records import Schema

from episodes.formats.errors import ensure_memory

Fields = dict[str, Any]
Decoder = Callable[[bytes], Fields | None]

DEEPEST = 8
# A byte in a message may become a Python object.
MOST_GROWTH = 16
IDL_SEPARATOR = "=" * 80 + "\nIDL: "
# SQLite bags from before ROS 2 Iron carry no definitions, and these types are not standard.
VIDEO_TYPES = {
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": (
        "std_msgs/Header header\nint32 width\nint32 height\nstring encoding\n"
        "uint64 pts\nuint8 flags\nbool is_bigendian\nuint8[] data"
    ),
    "foxglove_msgs/msg/CompressedVideo": (
        "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format"
    ),
}


def decoder_for(encoding: str, schema: Schema | None) -> Decoder:
    """A decoder that gives None for whatever it cannot read."""
    parse: Callable[[bytes], Any] | None = None
    # Schemas and messages come from the file, and each library fails on them in its own ways.
    with suppress(Exception):
        if encoding == "json":
            parse = json.loads
        elif schema:
            parse = _parser(encoding, schema.encoding, schema.name, schema.data)

    def decode(data: bytes) -> Fields | None:
        if parse is None:
            return None
        try:
            message = parse(data)
        except Exception:
            ensure_memory(MOST_GROWTH * len(data))
            return None
        return message if isinstance(message, dict) else {"data": message}

    return decode


@lru_cache(maxsize=256)
def _parser(encoding: str, language: str, name: str, text: bytes) -> Callable[[bytes], Any] | None:
    if encoding == "protobuf":
        return _protobuf(name, text)
    return _ros(encoding, language, name, text.decode()) if encoding in ("cdr", "ros1") else None


def _ros(encoding: str, language: str, name: str, text: str) -> Callable[[bytes], Any]:
    from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore

    package, *_, short = name.replace("::", "/").split("/")
    name = f"{package}/msg/{short}"
    types: dict[str, Any] = {}
    if language == "ros2idl" and text.strip():
        for part in text.split(IDL_SEPARATOR)[1:]:
            types |= get_types_from_idl(part.partition("\n")[2])
    elif definition := text if text.strip() else VIDEO_TYPES.get(name):
        types = get_types_from_msg(definition, name)
    store = get_typestore(Stores.EMPTY)
    # Some recorders leave out the definitions of standard types.
    standard = _standard_types(encoding) if not types or _lacks_some(types) else {}
    store.register({k: v for k, v in (standard | types).items() if k not in store.fielddefs})
    read = store.deserialize_cdr if encoding == "cdr" else store.deserialize_ros1
    return lambda data: _from_ros(read(data, name))


def _lacks_some(types: dict[str, Any]) -> bool:
    def used(node: Any) -> set[str]:
        if isinstance(node, tuple | list):
            return {name for inner in node for name in used(inner)}
        return {node} if isinstance(node, str) and "/msg/" in node else set()

    needed = used([members for _, members in types.values()])
    return any(name not in types and not name.startswith("builtin_") for name in needed)


def _standard_types(encoding: str) -> dict[str, Any]:
    from rosbags.typesys import Stores, get_typestore

    return dict(get_typestore(Stores.LATEST if encoding == "cdr" else Stores.ROS1_NOETIC).fielddefs)


def _from_ros(node: Any) -> Any:
    if is_dataclass(node):
        # Constants, in capitals, and the library's own marks are no part of the message.
        names = (field.name for field in fields(node))
        return {n: _from_ros(getattr(node, n)) for n in names if n[0] != "_" and _is_field(n)}
    return [_from_ros(item) for item in node] if isinstance(node, list) else node


def _is_field(name: str) -> bool:
    return len(name) == 1 or not name.isupper()


def _protobuf(name: str, descriptors: bytes) -> Callable[[bytes], Any]:
    from google.protobuf import descriptor_pb2, message_factory

    files = {
        file.name: file for file in descriptor_pb2.FileDescriptorSet.FromString(descriptors).file
    }
    kind = message_factory.GetMessages(list(files.values()))[name]
    return lambda data: _from_protobuf(kind.FromString(data), DEEPEST)


def _from_protobuf(node: Any, depth: int) -> Any:
    if isinstance(node, str | bytes | int | float):
        return node
    if not hasattr(node, "DESCRIPTOR"):
        return [_from_protobuf(item, depth) for item in node]
    # An unset number is a zero, unless the schema can tell the two apart.
    return {
        field.name: _from_protobuf(getattr(node, field.name), depth - 1)
        for field in node.DESCRIPTOR.fields
        if depth and (not field.has_presence or node.HasField(field.name) or _is_vector(field))
    }


def _is_vector(field: Any) -> bool:
    """Writers leave a position unset while it is at the origin."""
    return bool(field.message_type) and "x" in field.message_type.fields_by_name
