"""Small MCAP files, in each message encoding."""

import base64
import json
from contextlib import contextmanager
from functools import cache

import numpy as np
from google.protobuf import descriptor_pb2, message_factory, timestamp_pb2
from google.protobuf.json_format import ParseDict
from mcap.writer import Writer
from rosbags.typesys import Stores, get_typestore

EPOCH_NS = 1_700_000_000 * 10**9
FIELD = descriptor_pb2.FieldDescriptorProto
store = cache(get_typestore)


class Recorder:
    def __init__(self, writer, encoding):
        self.writer, self.encoding, self.channels = writer, encoding, {}

    def send(self, topic, kind, time_s, fields, *, late_s=0.0):
        """`kind` is a ROS type, which is written without `/msg/` as some recorders do."""
        sec, nanos = divmod(EPOCH_NS + round(time_s * 1e9), 10**9)
        encode = {"json": _json, "protobuf": _protobuf}.get(self.encoding, self._ros)
        name, language, schema, data = encode(kind, sec, nanos, fields)
        if topic not in self.channels:
            number = self.writer.register_schema(name, language, schema)
            self.channels[topic] = self.writer.register_channel(topic, self.encoding, number)
        arrived = EPOCH_NS + round((time_s + late_s) * 1e9)
        self.writer.add_message(self.channels[topic], arrived, data, arrived)

    def _ros(self, kind, sec, nanos, fields):
        version = 2 if self.encoding == "cdr" else 1
        types = store(Stores.LATEST if version == 2 else Stores.ROS1_NOETIC)
        name = kind.replace("/", "/msg/")
        message = _build(
            types, name, {"header": {"stamp": {"sec": sec, "nanosec": nanos}}} | fields
        )
        serialize = types.serialize_cdr if version == 2 else types.serialize_ros1
        schema = types.generate_msgdef(name, ros_version=version)[0]
        return kind, f"ros{version}msg", schema.encode(), bytes(serialize(message, name))


def _build(types, name, fields):
    values = {}
    for key, (node, detail) in types.fielddefs[name][1]:
        if node.name == "NAME":
            values[key] = _build(types, detail, fields.get(key, {}))
        elif node.name == "BASE":
            values[key] = fields.get(key, "" if detail[0] == "string" else 0)
        else:
            items, (_, inner) = list(fields.get(key, [])), detail[0]
            plain = isinstance(inner, str) or inner[0] == "string"
            values[key] = items if plain else np.array(items, inner[0])
    return types.types[name](**values)


def _foxglove(kind):
    return "foxglove." + kind.split("/")[1].replace("Image", "RawImage", kind.endswith("/Image"))


def _textual(fields):
    return {k: base64.b64encode(v).decode() if type(v) is bytes else v for k, v in fields.items()}


def _json(kind, sec, nanos, fields):
    message = {"timestamp": {"sec": sec, "nsec": nanos}} | _textual(fields)
    return _foxglove(kind), "jsonschema", b"{}", json.dumps(message).encode()


def _protobuf(kind, sec, nanos, fields):
    name = _foxglove(kind)
    clock = descriptor_pb2.FileDescriptorProto.FromString(timestamp_pb2.DESCRIPTOR.serialized_pb)
    file = descriptor_pb2.FileDescriptorProto(
        name="own.proto", package="foxglove", syntax="proto3", dependency=[clock.name]
    )
    described = file.message_type.add(name=name.split(".")[1])
    _describe(described, fields)
    described.field.add(name="timestamp", number=99, type_name=".google.protobuf.Timestamp")
    message = ParseDict(_textual(fields), message_factory.GetMessages([file, clock])[name]())
    message.timestamp.seconds, message.timestamp.nanos = sec, nanos
    schema = descriptor_pb2.FileDescriptorSet(file=[file, clock]).SerializeToString()
    return name, "protobuf", schema, message.SerializeToString()


def _describe(message, fields):
    scalars = {str: "STRING", bytes: "BYTES", int: "UINT32", float: "DOUBLE"}
    for number, (key, value) in enumerate(fields.items(), start=1):
        field = message.field.add(name=key, number=number)
        if isinstance(value, dict):
            field.type_name = key.title()
            _describe(message.nested_type.add(name=key.title()), value)
        else:
            if isinstance(value, list):
                field.label, value = FIELD.LABEL_REPEATED, value[0]
            field.type = getattr(FIELD, f"TYPE_{scalars[type(value)]}")


@contextmanager
def recording(path, encoding="json", **options):
    with path.open("wb") as file:
        writer = Writer(file, chunk_size=4000, **options)
        writer.start()
        yield Recorder(writer, encoding)
        writer.finish()
