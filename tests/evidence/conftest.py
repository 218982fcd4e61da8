import pytest

from evaluators.evidence import frame_cache
from tests.evidence.filming import camera, episode
from tests.footage import scene


@pytest.fixture(scope="session")
def rig(tmp_path_factory):
    """Three seconds at 10 fps. The second camera's frames are numbered from 100."""
    folder = tmp_path_factory.mktemp("rig")
    wrist = camera(folder, "wrist", scene(first=100), mount="wrist", side="left")
    return episode(folder, camera(folder), wrist, fps=10)


@pytest.fixture(scope="session")
def long(tmp_path_factory):
    """Thirty seconds at 10 fps."""
    folder = tmp_path_factory.mktemp("long")
    return episode(folder, camera(folder, frames=scene(300)), fps=10)


@pytest.fixture
def passes(monkeypatch):
    """How many frames each reading of a camera covered, played or skimmed."""
    counts, read_frames = [], frame_cache.read_frames

    def counting(*arguments):
        counts.append(0)
        for frame in read_frames(*arguments):
            counts[-1] += 1
            yield frame

    def skimming(self, film, *arguments, skim=frame_cache.FrameCache._skim):
        counts.append(len(film.file_times_s))
        return skim(self, film, *arguments)

    monkeypatch.setattr(frame_cache, "read_frames", counting)
    monkeypatch.setattr(frame_cache.FrameCache, "_skim", skimming)
    return counts
