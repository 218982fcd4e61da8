"""Which encoder holds a picture's values: its bit depth, its channels and its range."""

import os
from dataclasses import dataclass

import av
from av.video.codeccontext import VideoCodecContext

from episodes.formats.clips import REPEATABLE
from episodes.formats.pictures import from_pixels

# The encoder would print twenty lines for each file.
os.environ.setdefault("SVT_LOG", "1")

FULL_RANGE = 2
AV1_LEAST_PX = 64
HEVC_LEAST_PX = 16
# The same samples in another order, which an encoder takes.
REPACKED = {
    **dict.fromkeys(["bgr24", "gbrp", "rgb0", "bgr0"], "rgb24"),
    **dict.fromkeys(["rgba", "argb", "abgr", "gbrap", "pal8"], "bgra"),
    **dict.fromkeys(["yuyv422", "uyvy422", "nv16"], "yuv422p"),
    **dict.fromkeys(["nv12", "nv21"], "yuv420p"),
}


@dataclass(frozen=True)
class Encoder:
    name: str
    options: dict[str, str]
    pixel_format: str

    def configure(self, context: VideoCodecContext, like: av.VideoFrame) -> None:
        context.width, context.height, context.pix_fmt = like.width, like.height, self.pixel_format
        context.color_range = range_of(like)
        context.color_primaries, context.color_trc = like.color_primaries, like.color_trc
        if not av.VideoFormat(self.pixel_format).is_rgb:
            context.colorspace = like.colorspace
        context.options = dict(self.options)

    def converted(self, picture: av.VideoFrame, like: av.VideoFrame) -> av.VideoFrame:
        if picture.format.name.startswith("grayf"):
            picture = from_pixels(picture.to_ndarray(format="grayf32le"), is_depth=True)
        same = dict.fromkeys(["src_color_range", "dst_color_range"], range_of(like))
        return picture.reformat(like.width, like.height, self.pixel_format, **same)


def range_of(picture: av.VideoFrame) -> int:
    """JPEG's pixel formats are of full range, whether or not the picture says so."""
    return FULL_RANGE if picture.format.name.startswith("yuvj") else picture.color_range


def encoder_for(picture: av.VideoFrame, *, codec: str, is_lossy: bool, reorders: bool) -> Encoder:
    """Lossless, unless the source `is_lossy`. In its `codec`, if that can hold the picture."""
    format = _storable(picture.format)
    halved = format.startswith(("yuv42", "yuvj42")) and (picture.width % 2 or picture.height % 2)
    shortest = min(picture.width, picture.height)
    # A keyframe on every second frame is what LeRobot writes, for quick seeking.
    h264 = {"g": "2", "bf": "0", "preset": "veryfast", **REPEATABLE}
    h264 |= {"crf": "10"} if is_lossy else {"qp": "0"}
    # Otherwise as LeRobot encodes, since a joined file keeps its first part's parameter sets.
    x265 = ["crf=10" if is_lossy else "lossless=1", "repeat-headers=1", "log-level=none"]
    hevc = {"g": "2", "x265-params": ":".join(x265 if reorders else [*x265, "bframes=0"])}
    # Of SVT-AV1's lossless frames, only keyframes are exact.
    av1 = {"g": "1", "preset": "8", "svtav1-params": "lossless=1"}
    candidates = [
        ("libsvtav1", av1, codec == "av1" and shortest >= AV1_LEAST_PX),
        ("libx265", hevc, codec == "hevc" and shortest >= HEVC_LEAST_PX),
        ("libvpx-vp9", {"g": "2", "lossless": "1", "cpu-used": "5"}, codec == "vp9"),
        # FFmpeg decodes grey H.264 as colour.
        ("libx264", h264, codec != "ffv1" and format.startswith("yuv")),
        ("libx264rgb", h264, codec != "ffv1"),
    ]
    for name, options, suits in candidates:
        if suits and not halved and format in _formats(name):
            return Encoder(name, options, format)
    format = format.replace("yuvj", "yuv").replace("rgb24", "bgr0")
    return Encoder("ffv1", {"g": "1"}, format)


def _storable(format: av.VideoFormat) -> str:
    """A pixel format that some encoder takes, and that holds all that this one does."""
    name = REPACKED.get(format.name, format.name)
    if name == "rgb24" or name.replace("yuvj", "yuv") in _formats("ffv1"):
        return name
    if len(format.components) == 1:
        return "gray16le"
    if max(component.bits for component in format.components) > 8:
        return "rgba64le" if len(format.components) in (2, 4) else "rgb48le"
    return "bgra" if len(format.components) in (2, 4) else "rgb24"


def _formats(encoder: str) -> set[str]:
    return {format.name for format in av.Codec(encoder, "w").video_formats or ()}
