"""The pictures of a topic: raw, encoded one by one, or a video stream."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import av
import numpy as np

from episodes.formats.errors import NotRead, Unreadable
from episodes.formats.pictures import Still, decoded, decoder, ensure_room_to_decode, from_pixels
from episodes.formats.sources import Topic
from episodes.formats.topics.bag import Bag, Files, open_bag
from episodes.formats.topics.decoding import Fields
from episodes.formats.topics.order import is_decoding_order
from episodes.formats.topics.timetable import in_order, order_of
from inputs.locations import Location

TYPES = re.compile(r"\b(Image|RawImage|CompressedImage|CompressedVideo|FFMPEGPacket)$")
VIDEO_DECODERS = {"h264": "h264", "h265": "hevc", "hevc": "hevc", "vp9": "vp9", "av1": "libdav1d"}
# An FFMPEGPacket names its codec or, in older releases, its encoder, such as `hevc_nvenc`.
ENCODERS = {"h264": "[hx]264", "hevc": "hevc|[hx]265", "vp9": "vp9", "libdav1d": "av1"}
EIGHT_BITS = {
    "rgb8": ("rgb24", 3),
    "bgr8": ("bgr24", 3),
    "8uc3": ("bgr24", 3),
    "rgba8": ("rgba", 4),
    "bgra8": ("bgra", 4),
    "8uc4": ("bgra", 4),
    "mono8": ("gray", 1),
    "8uc1": ("gray", 1),
    "yuv422": ("uyvy422", 2),
    "uyvy": ("uyvy422", 2),
    "yuv422_yuy2": ("yuyv422", 2),
    "yuyv": ("yuyv422", 2),
    **{f"bayer_{order}8": (f"bayer_{order}8", 1) for order in ("rggb", "bggr", "gbrg", "grbg")},
}
DEEP = {"mono16": "u2", "16uc1": "u2", "32fc1": "f4"}
DEPTH = re.compile("depth|16uc1|32fc1", re.IGNORECASE)
DEPTH_HEADER_BYTES = 12
MALFORMED = (KeyError, TypeError, ValueError, OverflowError, av.FFmpegError)

Timed = tuple[float, Fields]


def is_picture(type_name: str, fields: Fields) -> bool:
    raw = {"data", "width", "height", "encoding"} <= fields.keys()
    known = re.search("jpe?g|png|webp|h26[45]|vp9|av1", str(fields.get("format")).lower())
    return raw or bool(TYPES.search(type_name) or (known and "data" in fields))


def is_depth(topic: str, fields: Fields) -> bool:
    return bool(DEPTH.search(f"{topic} {fields.get('encoding')} {fields.get('format')}"))


def read_stills(root: Location, source: Topic) -> Iterator[Still]:
    with open_bag(Files.of(root, source)) as bag:
        order = order_of(bag, source.topic)
        if order is not None and is_decoding_order(order) and _reorders(bag, source.topic):
            order = None
        deliveries = (each.decode() for each in in_order(bag, source.topic, order))
        messages = ((each.time_s(source), each.fields or {}) for each in deliveries)
        reached_s = None
        for still in _stills(messages):
            reached_s = still.time_s
            yield still
        if bag.lost:
            raise Unreadable("A file of the split bag is absent or cannot be read.")
        if bag.cut_short:
            raise Unreadable("The file is cut short.", at_s=reached_s)
        if bag.damaged:
            raise Unreadable("Part of the file is damaged.")


def _reorders(bag: Bag, topic: str) -> bool:
    """Whether it is a video with B-frames, which the decoder needs in the order they were sent."""
    context = None
    for message in bag.messages([topic]):
        fields = message.decode().fields or {}
        if not (codec := _codec_of(fields)):
            return False
        context = context or decoder(codec)
        with suppress(av.FFmpegError):
            if any(map(context.decode, _packets(iter([(0.0, fields)]), []))):
                return bool(context.has_b_frames)
    return False


def _codec_of(fields: Fields) -> str | None:
    """The decoder that the message needs, if it is a packet of a video."""
    if {"pts", "encoding"} <= fields.keys():
        named = str(fields["encoding"]).lower().partition(";")[0]
        return next((codec for codec, names in ENCODERS.items() if re.search(names, named)), None)
    return VIDEO_DECODERS.get(str(fields.get("format")).lower())


def _stills(messages: Iterator[Timed]) -> Iterator[Still]:
    for time_s, fields in messages:
        if codec := _codec_of(fields):
            yield from _video(codec, chain([(time_s, fields)], messages))
        elif "encoding" in fields:
            yield Still(time_s, _raw(fields))
        else:
            depth = "compresseddepth" in str(fields.get("format")).lower()
            yield decoded(time_s, _bytes(fields)[DEPTH_HEADER_BYTES if depth else 0 :])


def _bytes(fields: Fields) -> bytes:
    data = fields.get("data")
    with suppress(*MALFORMED):
        if isinstance(data, str):
            return base64.b64decode(data)
        if isinstance(data, bytes | list | np.ndarray):
            return bytes(data)
    return b""


def _raw(fields: Fields) -> av.VideoFrame | None:
    encoding = str(fields["encoding"]).lower()
    if encoding not in EIGHT_BITS and encoding not in DEEP:
        raise NotRead(f"Its pixels are encoded as {encoding[:40]!r}, which is not supported.")
    try:
        width, height = int(fields["width"]), int(fields["height"])
        rows = np.frombuffer(_bytes(fields), np.uint8).reshape(height, -1)
        if encoding in DEEP:
            kind = np.dtype((">" if fields.get("is_bigendian") else "<") + DEEP[encoding])
            levels = rows[:, : width * kind.itemsize].copy().view(kind).reshape(height, width)
            return from_pixels(levels, is_depth=True)
        layout, size = EIGHT_BITS[encoding]
        pixels = rows[:, : width * size].reshape(height, width * size)
        picture = av.VideoFrame(width, height, layout)
        plane = picture.planes[0]
        plane.update(np.pad(pixels, ((0, 0), (0, plane.line_size - width * size))).tobytes())
        return picture
    except MemoryError:
        raise
    except MALFORMED:
        return None


def _video(codec: str, messages: Iterator[Timed]) -> Iterator[Still]:
    context = decoder(codec)
    name = context.codec.canonical_name
    times: list[float] = []
    started = False
    for packet in chain(_packets(messages, times), [None]):
        try:
            pictures = context.decode(packet)
        except av.FFmpegError:
            ensure_room_to_decode(context)
            # A recording that joins a stream between two key frames is not damaged.
            if started:
                yield Still(times[-1], None)
            continue
        for picture in pictures:
            started = True
            time_s = times[-1 if picture.pts is None else picture.pts]
            yield Still(time_s, None if picture.is_corrupt else picture, name)


def _packets(messages: Iterator[Timed], times: list[float]) -> Iterator["av.Packet[Any]"]:
    """Each packet's `pts` is the place of its time in `times`."""
    for time_s, fields in messages:
        if data := _bytes(fields):
            packet = av.Packet(len(data))
            packet.update(data)
            packet.pts = len(times)
            times.append(time_s)
            yield packet
