"""Keepset's measurements of a dataset, with each camera's kept until its measuring code changes."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from checks import batch
from checks.dataset import dataset_defects
from checks.findings import Finding
from checks.measure import measure, measure_camera
from checks.measurements import Footage
from checks.picture import shows_a_track
from episodes.formats import Camera, Episode, open_dataset
from planting.cache import code_digest, digest, once

VERSION = code_digest(measure_camera)


@dataclass(frozen=True)
class Opened:
    episodes: dict[str, batch.Examined]
    findings: list[Finding]
    """About the dataset as a whole."""


def examine(folder: Path, cache: Path) -> Opened:
    dataset = open_dataset(folder)
    episodes = {}
    for episode in dataset.episodes:
        cameras = [_footage(episode, camera, cache) for camera in episode.cameras]
        logs = measure(episode.model_copy(update={"cameras": []}))
        episodes[episode.name] = batch.examined(
            episode, logs.model_copy(update={"cameras": cameras})
        )
    return Opened(episodes, [Finding.of(defect) for defect in dataset_defects(dataset)])


def _footage(episode: Episode, camera: Camera, cache: Path) -> Footage:
    part = camera.source.part()
    if part is None or not (episode.root / part.path).is_file():
        return measure_camera(episode, camera)

    def make(folder: Path) -> None:
        (folder / "footage.json").write_text(measure_camera(episode, camera).model_dump_json())

    # By content, since most planted copies share their video with the source.
    content = hashlib.sha256((episode.root / part.path).read_bytes()).hexdigest()
    declared = camera.model_dump_json(exclude={"source": {"path"}})
    key = digest(content, episode.fps, declared, shows_a_track(episode, camera))
    stored = once(cache / "measured" / VERSION / key, make) / "footage.json"
    return Footage.model_validate_json(stored.read_text()).model_copy(update={"file": part.path})
