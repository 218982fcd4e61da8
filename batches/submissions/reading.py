"""What a submitted dataset holds, and how its labels fit it."""

from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel, Field

from checks.dataset import dataset_defects
from episodes import formats
from episodes.formats.screening import told
from episodes.formats.sources import Arrays, Chunks, Numbered, Record, Rows, Samples, Stack, Topic
from inputs.errors import BadInput, suggestion
from reviews.labels import LabelFile, loosely

MOST_NAMED = 12
FORMATS = {
    Numbered: "Pictures",
    Rows: "LeRobot",
    Samples: "Manifest",
    Topic: "MCAP or ROS bag",
    Arrays: "HDF5",
    Stack: "HDF5",
    Record: "RLDS",
    Chunks: "Zarr",
}


class Found(BaseModel):
    formats: list[str] = []
    cameras: list[str] = []
    signals: list[str] = []
    instructions: list[str] = Field([], description="The commonest few.")
    labelled: int = 0
    notes: list[str] = Field([], description="What was left out, and why.")
    lapses: list[str] = Field([], description="What people said that would stop counting.")
    downloaded: int | None = Field(None, description="Per cent, while it comes from the Hub.")
    commit: str = Field("", description="The commit that a dataset on the Hub was read at.")


def describe(dataset: formats.Dataset, labels: LabelFile | None) -> Found:
    episodes = dataset.episodes
    notes = list(map(told, dataset_defects(dataset)))
    if more := notes[MOST_NAMED:]:
        notes[MOST_NAMED:] = [f"And {len(more):,} more."]
    if labels and labels.ignored:
        notes.append(f"Label columns not read: {', '.join(labels.ignored)}.")
    return Found(
        formats=_commonest([_format_of(episode) for episode in episodes]),
        cameras=_commonest([camera.name for one in episodes for camera in one.cameras]),
        signals=_commonest([c.name for one in episodes for log in one.logs for c in log.columns]),
        instructions=_commonest([episode.instruction[:300] for episode in episodes])[:3],
        labelled=len(labels.rows) - len(labels.unknown) if labels else 0,
        notes=notes,
    )


def name_meant(given: str, episodes: Sequence[formats.Episode]) -> str:
    """An episode may be named as in a label file: by its name, its index or its file."""
    names = [episode.name for episode in episodes]
    if given in names:
        return given
    alike = [e.name for e in episodes if loosely(given) in map(loosely, (e.name, *e.aliases))]
    if len(alike) != 1:
        raise BadInput(f"The dataset has no episode {given!r}.{suggestion(given, alike or names)}")
    return alike[0]


def _format_of(episode: formats.Episode) -> str:
    sources = [*(log.source for log in episode.logs), *(one.source for one in episode.cameras)]
    return next((FORMATS[type(one)] for one in sources if type(one) in FORMATS), "Video")


def _commonest(names: list[str]) -> list[str]:
    return [name for name, _ in Counter(filter(None, names)).most_common(MOST_NAMED)]
