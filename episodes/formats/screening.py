"""Finding a fault that covers a whole dataset, which then says nothing of any one recording."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from episodes.formats.episode import Camera, Dataset, Defect, Episode, Log
from episodes.formats.errors import Missing, NotDownloaded, NotRead, Shortage, Unreadable, reading
from episodes.formats.frames import read_frames
from episodes.formats.signals import read_log
from inputs.errors import BadInput
from rubrics.check_ids import CheckId

NAMED_FAULTS = 5


@dataclass(frozen=True)
class _Loss:
    """A stream of one episode that gives nothing at all."""

    file: str | None
    error: Unreadable | NotRead

    @property
    def is_absence(self) -> bool:
        return isinstance(self.error, Missing | NotDownloaded)

    @property
    def is_damage(self) -> bool:
        return isinstance(self.error, Unreadable) and not isinstance(self.error, Missing)


def screened(dataset: Dataset) -> Dataset:
    """Leave out each dataset that one fault covers whole. Raises `BadInput` if none remains."""
    faults = common_faults(dataset)
    if not faults:
        return dataset
    members = {folder: names for folder, names in dataset.members.items() if folder not in faults}
    names = {name for names in members.values() for name in names}
    found = [fault for own in faults.values() for fault in own]
    if not names:
        said = "\n".join(map(told, [*found, *dataset.left_out][:NAMED_FAULTS]))
        raise BadInput(
            f"A fault covers the whole dataset, so nothing is decided.\n{said}\n{found[0].remedy}"
        )
    return replace(
        dataset,
        episodes=[episode for episode in dataset.episodes if episode.name in names],
        defects=[*found, *dataset.defects],
        members=members,
        left_out=[*dataset.left_out, *found],
    )


def told(defect: Defect) -> str:
    return f"{defect.file}: {defect.message}" if defect.file else defect.message


def common_faults(dataset: Dataset) -> dict[str, list[Defect]]:
    """The faults that all episodes of a member share. A sound one costs a frame of each camera."""
    by_name = {episode.name: episode for episode in dataset.episodes}
    faults = {
        folder: [
            Defect(
                check=check,
                stream=stream,
                message=message,
                expected="Streams that lie where the dataset says, in a form that Keepset reads.",
                remedy="Correct the paths, finish the download or convert the files. "
                "If a stream was never recorded, take it out of the dataset's description.",
                file=None if folder == "." else folder,
            )
            for check, stream, message in _common([by_name[name] for name in names])
        ]
        for folder, names in dataset.members.items()
    }
    return {folder: own for folder, own in faults.items() if own}


def _common(episodes: Sequence[Episode]) -> list[tuple[CheckId, str | None, str]]:
    every = "the only episode" if len(episodes) == 1 else f"all {len(episodes):,} episodes"
    said: list[tuple[CheckId, str | None, str]] = []
    for name, loss in _lost_in_all(episodes):
        where = f"{loss.file}: " if loss.file else ""
        message = f"The stream {name} gives nothing in {every}. {where}{loss.error}"
        said.append(("missing_stream" if loss.is_absence else "unreadable", name, message))
    causes = [episode.not_read for episode in episodes if episode.not_read]
    if len(causes) == len(episodes) or (said and causes):
        message = f"{len(causes):,} of {len(episodes):,} episodes are not read. {causes[0]}"
        said.append(("unreadable", None, message))
    return said


def _lost_in_all(episodes: Sequence[Episode]) -> Iterator[tuple[str, _Loss]]:
    for name in _attempts(episodes[0]):
        losses = []
        for episode in episodes:
            attempt = _attempts(episode).get(name)
            if not (loss := attempt and attempt()):
                break
            losses.append(loss)
        else:
            # One damaged recording is at fault itself, even if it comes alone.
            if len(losses) > 1 or not losses[0].is_damage:
                yield name, losses[0]


def _attempts(episode: Episode) -> dict[str, Callable[[], _Loss | None]]:
    streams: list[Camera | Log] = [*episode.cameras, *episode.logs]
    if episode.not_read and not episode.cameras:
        return {}
    return {stream.name: partial(_loss, episode, stream) for stream in streams}


def _loss(episode: Episode, stream: Camera | Log) -> _Loss | None:
    try:
        if isinstance(stream, Camera):
            with closing(read_frames(episode, stream)) as frames:
                next(frames)
        else:
            found = read_log(episode, stream).signals
            for column in stream.columns:
                if column.role != "other" and column.name not in found:
                    raise Missing(f"The file has no column {column.name!r}.")
    except Shortage:
        # It may pass, and measuring reports it if it does not.
        return None
    except (Unreadable, NotRead) as error:
        part = stream.source.part()
        return _Loss(part.path if part else None, error.with_traceback(None))
    return None


def awaits_files(episode: Episode) -> bool:
    """Whether some of its content is yet to be downloaded, or put where it belongs."""
    for part in episode.parts():
        try:
            with reading(episode.root / part.path, kind="a file"):
                pass
        except Missing:
            if episode.not_read:
                return True
        except NotRead:
            return True
    return False
