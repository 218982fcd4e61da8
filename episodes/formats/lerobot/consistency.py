"""Where a dataset's metadata disagrees with its files, or with itself."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

from episodes.formats.episode import Defect, Episode
from episodes.formats.lerobot.catalogue import Entry
from episodes.formats.lerobot.census import Holding
from episodes.formats.lerobot.layout import Layout
from episodes.formats.sources import Range, Video

REWRITE = "Write the dataset's metadata again from its files."


def unlisted() -> Defect:
    return Defect(
        message="The episode has rows, but the dataset's list of episodes leaves it out.",
        expected="An entry for each recorded episode.",
        remedy=f"The recording may have been interrupted. {REWRITE}",
    )


def pointers(entry: Entry, declared: str | None, held: Sequence[Holding]) -> Iterator[Defect]:
    """`held` starts with the rows that were chosen."""
    rows, count, first = held[0].rows, held[0].count, held[0].first_index
    start, stop = entry.integer("dataset_from_index"), entry.integer("dataset_to_index")
    problems = {
        "The metadata points to another data file than the one with the episode's rows.": (
            declared not in (None, rows.path)
        ),
        f"Rows of this episode lie in {len(held)} files; one is read.": len(held) > 1,
        "The episode's rows are mixed with another's.": (
            rows.within is not None and rows.within[1] - rows.within[0] != count
        ),
        f"The metadata's row range does not span the episode's {count} rows.": (
            start is not None and stop is not None and stop - start != count
        ),
        "The rows' index column does not count through the metadata's row range.": (
            held[0].index_breaks > 0 or (None not in (start, first) and first != start)
        ),
    }
    for message in filter(problems.get, problems):
        yield Defect(
            stream="log",
            message=message,
            expected="One unbroken run of rows, where the metadata says.",
            remedy=REWRITE,
            file=rows.path,
        )


def with_overlaps(episodes: Sequence[Episode]) -> Iterator[Episode]:
    """Blame the later of two episodes that claim the same frames of a video."""
    claimed: defaultdict[str, list[Range]] = defaultdict(list)
    for episode in episodes:
        defects = list(episode.defects)
        for camera in episode.cameras:
            if not (isinstance(video := camera.source, Video) and video.window):
                continue
            if shared := _claim(claimed[video.path], video.window.frames):
                defects.append(_overlap(camera.name, video.path, shared))
        yield episode.model_copy(update={"defects": defects})


def _claim(claimed: list[Range], frames: Range) -> int:
    """Add to sorted, disjoint ranges, and count the frames that were among them already."""
    start, stop = frames
    first = bisect_right(claimed, start, key=lambda each: each[1])
    last = bisect_left(claimed, stop, key=lambda each: each[0])
    met = claimed[first:last]
    if start < stop:
        claimed[first:last] = [(min(start, met[0][0]), max(stop, met[-1][1])) if met else frames]
    return sum(min(stop, b) - max(start, a) for a, b in met)


def _overlap(stream: str, file: str, frames: int) -> Defect:
    return Defect(
        stream=stream,
        message=f"{frames} of its frames are also claimed by an earlier episode.",
        expected="Each frame of a shared video belongs to one episode.",
        remedy="Correct the episode's video file number, from_timestamp and to_timestamp.",
        file=file,
    )


def totals(layout: Layout, episodes: Sequence[Episode]) -> Iterator[Defect]:
    info = layout.info
    counts = [("total_episodes", info.total_episodes, len(episodes))]
    if all(episode.length is not None for episode in episodes):
        counts.append(("total_frames", info.total_frames, sum(e.length or 0 for e in episodes)))
    for field, declared, found in counts:
        if declared not in (None, found):
            yield Defect(
                message=f"{field} is {declared:,}, but the episodes add up to {found:,}.",
                expected="Totals that match the episodes.",
                remedy=f"Finish the download or the recording. Otherwise: {REWRITE.lower()}",
                file=layout.relative("meta/info.json"),
            )
