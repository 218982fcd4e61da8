"""Single pictures, encoded or raw, as the frames that a video would give."""

from dataclasses import dataclass, replace
from typing import Any

import av
import numpy as np
from av.video.codeccontext import VideoCodecContext
from numpy.typing import NDArray

from episodes.formats.errors import ensure_memory

SIGNATURES = {
    b"\xff\xd8\xff": "mjpeg",
    b"\x89PNG": "png",
    b"RIFF": "webp",
    b"BM": "bmp",
    b"II*\0": "tiff",
    b"MM\0*": "tiff",
}
RAW = "rawvideo"
BY_CHANNELS = {1: "gray", 3: "rgb24", 4: "rgba"}
MOST_PIXELS = 8192 * 8192
MILLIMETRES = 1000
# A decoder holds up to 16 pictures for reference, each with tables of its own.
DECODER_BYTES_A_PIXEL = 16 * 3
UNSUPPORTED = (NotImplementedError, av.error.PatchWelcomeError, av.error.DecoderNotFoundError)


@dataclass(frozen=True)
class Still:
    time_s: float
    picture: av.VideoFrame | None
    """None if it is absent or damaged."""
    codec: str | None = RAW
    """None if something is there, in no encoding that we read."""


def codec_of(data: bytes) -> str | None:
    return next((codec for sign, codec in SIGNATURES.items() if data.startswith(sign)), None)


def decoder(codec: str) -> VideoCodecContext:
    context = av.CodecContext.create(codec, "r")
    assert isinstance(context, VideoCodecContext)
    context.thread_count = 1
    context.options = {"max_pixels": str(MOST_PIXELS)}
    return context


def ensure_room_to_decode(context: VideoCodecContext) -> None:
    """Raise if memory is short. Call it when decoding fails: FFmpeg calls that invalid data."""
    ensure_memory(DECODER_BYTES_A_PIXEL * min(context.width * context.height, MOST_PIXELS))


def decoded(time_s: float, data: object) -> Still:
    if not isinstance(data, bytes) or not any(data):
        return Still(time_s, None)
    if not (codec := codec_of(data)):
        return Still(time_s, None, None)
    # A packet of FFmpeg's own has the padding that its decoders read into.
    packet = av.Packet(len(data))
    packet.update(data)
    context = decoder(codec)
    try:
        pictures = context.decode(packet) or context.decode(None)
    except UNSUPPORTED:
        return Still(time_s, None, None)
    except av.FFmpegError:
        ensure_room_to_decode(context)
        pictures = []
    return Still(time_s, pictures[0] if pictures else None, codec)


def righted(still: Still, *, upside_down: bool, bgr: bool) -> Still:
    """The picture with its top row first, and red before blue."""
    if (picture := still.picture) is None or not (upside_down or bgr):
        return still
    is_grey = picture.format.name in ("gray", "gray16le", "gray16be")
    layout = picture.format.name if is_grey else "rgb24"
    pixels: NDArray[Any] = picture.to_ndarray(format=layout)[:: -1 if upside_down else 1]
    pixels = pixels[..., ::-1] if bgr and not is_grey else pixels
    return replace(still, picture=av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), layout))


def from_pixels(pixels: NDArray[Any], *, is_depth: bool) -> av.VideoFrame:
    """Grey, RGB or RGBA, with the channels first or last. Floats are 0 to 1, 0 to 255 or metres."""
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    elif pixels.shape[-1] not in BY_CHANNELS:
        pixels = np.moveaxis(pixels, 0, -1)
    grey, floats = pixels.shape[-1] == 1, pixels.dtype.kind == "f"
    if floats:
        pixels = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
        pixels = pixels * (MILLIMETRES if is_depth and grey else 255 if pixels.max() <= 1 else 1)
    if grey and (pixels.dtype.itemsize == 2 or (is_depth and pixels.dtype.itemsize > 2)):
        levels = pixels[..., 0].clip(0, np.iinfo(np.uint16).max).astype(np.uint16)
        return av.VideoFrame.from_ndarray(levels, format="gray16le")
    if pixels.dtype == np.uint16:
        deep = "rgb48le" if pixels.shape[-1] == 3 else "rgba64le"
        return av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format=deep)
    if pixels.dtype != np.uint8:
        pixels = pixels.clip(0, 255).astype(np.uint8)
    array = np.ascontiguousarray(pixels[..., 0] if grey else pixels)
    return av.VideoFrame.from_ndarray(array, format=BY_CHANNELS[pixels.shape[-1]])
