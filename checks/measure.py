"""The one pass over an episode's files. Whatever judges the numbers belongs in `assess`."""

import hashlib
from functools import cache
from pathlib import Path

from checks.measurements import Measurements
from checks.motion import measure_log
from checks.picture import measure_camera
from episodes.formats import Episode

__all__ = ["Measurements", "measure", "version"]

PROJECT = Path(__file__).parent.parent
SOURCES = ("checks", "episodes/formats")
STORAGE = {
    "actions.py",
    "migrations",
    "models.py",
    "queries.py",
    "tasks.py",
    "rank.py",
    "workers.py",
}


def measure(episode: Episode) -> Measurements:
    """A stream that cannot be read is recorded as such, so a bad episode raises nothing."""
    return Measurements(
        cameras=[measure_camera(episode, camera) for camera in episode.cameras],
        logs=[measure_log(episode, log) for log in episode.logs],
        fps=episode.fps,
        length=episode.length,
        has_instruction=bool(episode.instruction.strip()),
        expects_instruction=episode.expects_instruction,
        defects=episode.defects,
        flags=episode.flags,
    )


def source_files() -> list[Path]:
    files = (file for folder in SOURCES for file in sorted((PROJECT / folder).rglob("*.py")))
    return [file for file in files if STORAGE.isdisjoint(file.relative_to(PROJECT).parts)]


@cache
def version() -> str:
    """The SHA-256 of the code that measures and assesses, whatever its line endings."""
    digest = hashlib.sha256()
    for file in source_files():
        digest.update(file.read_text(encoding="utf-8").encode() + b"\0")
    return digest.hexdigest()
