"""Cameras write their tags in any encoding, and each release of PyAV reads them its own way."""

import pytest

from episodes.formats.duration import declared_duration_s
from tests.footage import write_video
from tests.formats.reading import numbers, only_episode


def test_a_video_whose_tags_are_not_utf8_has_its_frames_and_its_length(tmp_path):
    video = write_video(tmp_path / "pour.mp4", tags={"title": "cafX", "handler_name": "cafX"})
    video.write_bytes(video.read_bytes().replace(b"cafX", "café".encode("latin-1")))
    episode = only_episode(video)
    assert numbers(episode) == list(range(30))
    assert declared_duration_s(episode) == pytest.approx(3)
