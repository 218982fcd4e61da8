"""Serving a clip. Seeking needs HTTP Range, and no header may name or date the file."""

from collections.abc import Iterator
from pathlib import Path

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from werkzeug.http import parse_range_header

CHUNK = 256 * 1024


def video_response(request: HttpRequest, path: Path) -> HttpResponseBase:
    size = path.stat().st_size
    response = StreamingHttpResponse(content_type="video/mp4")
    start, stop = 0, size
    wanted = parse_range_header(request.headers.get("Range"))
    if wanted and len(wanted.ranges) == 1:
        span = wanted.range_for_length(size)
        if span is None:
            return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
        start, stop = span
        response.status_code = 206
        response["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    response.streaming_content = _read(path, start, stop)
    response["Content-Length"] = stop - start
    response["Accept-Ranges"] = "bytes"
    response["Cache-Control"] = "private, max-age=3600"
    return response


def _read(path: Path, start: int, stop: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(start)
        for offset in range(start, stop, CHUNK):
            yield file.read(min(CHUNK, stop - offset))
