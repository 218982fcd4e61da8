"""Serving an episode's footage and signals. No header may name or date a file."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.http import (
    Http404,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    JsonResponse,
    StreamingHttpResponse,
)
from werkzeug.http import parse_range_header

from episodes.digests import SourceChanged, ensure_unchanged
from episodes.formats import Unreadable
from episodes.media import Clip, clip
from episodes.models import Episode
from inputs.locations import Location, size_of
from judgments.signals import seen_signals
from judgments.track_feed import figures_in

CHUNK = 256 * 1024
PLOTTED_ROWS = 6000
MOST_PARTS = 10**6


def camera_response(request: HttpRequest, episode: Episode, camera: int) -> HttpResponseBase:
    return video_response(request, _clip(episode, camera).path)


def times_response(episode: Episode, camera: int) -> JsonResponse:
    return JsonResponse({"times": _clip(episode, camera).times})


def signals_response(episode: Episode) -> JsonResponse:
    with _unchanged(episode):
        return JsonResponse({"signals": seen_signals(episode.source, most_rows=PLOTTED_ROWS)})


def tracks_response(episode: Episode, part: int) -> JsonResponse:
    if part > MOST_PARTS:
        raise Http404
    with _unchanged(episode):
        figures = figures_in(episode, part)
    return JsonResponse({"figures": figures}, json_dumps_params={"separators": (",", ":")})


@contextmanager
def _unchanged(episode: Episode) -> Iterator[None]:
    try:
        ensure_unchanged(episode)
        yield
    except SourceChanged:
        raise Http404 from None


def _clip(episode: Episode, camera: int) -> Clip:
    if camera >= len(episode.source.cameras):
        raise Http404
    try:
        return clip(episode, camera)
    except (Unreadable, SourceChanged):
        raise Http404 from None


def video_response(request: HttpRequest, path: Location) -> HttpResponseBase:
    """Serve a video with HTTP Range, which seeking needs and Django's file response lacks."""
    size = size_of(path)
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


def _read(path: Location, start: int, stop: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(start)
        for offset in range(start, stop, CHUNK):
            yield file.read(min(CHUNK, stop - offset))
