"""A LeRobot dataset as episodes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from episodes.formats.episode import Camera, Dataset, Defect, Episode, Log
from episodes.formats.errors import NotDownloaded, NotRead, Shortage, Unreadable
from episodes.formats.lerobot import consistency, numbering
from episodes.formats.lerobot.catalogue import Catalogue, Entry
from episodes.formats.lerobot.census import Holding, holdings
from episodes.formats.lerobot.info import Feature
from episodes.formats.lerobot.layout import Layout
from episodes.formats.lerobot.misplaced import with_misplaced
from episodes.formats.lerobot.modality import read_modality
from episodes.formats.lerobot.subtasks import read_subtasks
from episodes.formats.places import OUTSIDE
from episodes.formats.sources import Images, Nowhere, Rows, Video, Window
from inputs.errors import BadInput
from inputs.locations import Location

UNPLACED = Nowhere(why="The metadata does not say where this episode's frames are.", may_exist=True)
NO_ROWS = Nowhere(why="No readable data file holds rows of this episode.")


def read_lerobot(root: Location, folder: Location) -> Dataset:
    reader = _Reader(Layout(root, folder))
    if not reader.indices:
        causes = "".join(f" {defect.file}: {defect.message}" for defect in reader.defects[:1])
        raise BadInput(f"{folder} is a LeRobot dataset with no episodes.{causes}")
    episodes = list(consistency.with_overlaps([reader.episode(i) for i in reader.indices]))
    episodes = list(with_misplaced(reader.layout, episodes))
    defects = [*reader.defects, *reader.misnumbered(), *consistency.totals(reader.layout, episodes)]
    defects += reader.assumptions()
    used = {part.path for episode in episodes for part in episode.parts()}
    left_out = [defect for defect in reader.unopened if defect.file not in used]
    return Dataset(root, episodes, defects, left_out)


class _Reader:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.info = layout, layout.info
        self.catalogue = Catalogue(layout)
        self.modality, unused = read_modality(layout)
        self.columns = [
            self.modality.named(column, self.info.features[column.name].width)
            for column in self.info.columns()
        ]
        self.defects = [*self.catalogue.defects, *unused]
        self.held: defaultdict[int, list[Holding]] = defaultdict(list)
        self.unsupported: dict[str, str] = {}
        self.unopened = list(self._take_census())
        self.defects += self.unopened
        self.indices = sorted({*self.catalogue.episodes, *self.held})
        self.unrecorded = [key for key in self.info.features if self._is_unrecorded(key)]

    def _is_unrecorded(self, key: str) -> bool:
        """Whether it is a camera that GR00T's loader passes over, and that has no video at all."""
        if self.info.features[key].dtype != "video" or not self.modality.leaves_out(key):
            return False
        entries = self.catalogue.episodes
        videos = (self._video(key, i, entries.get(i, Entry()), None) for i in self.indices)
        root = self.layout.root
        return all(isinstance(one, Video) and not (root / one.path).exists() for one in videos)

    def assumptions(self) -> Iterator[Defect]:
        said = [
            f"The camera {key} has no videos and is not in modality.json, so it is left out."
            for key in self.unrecorded
        ]
        if self.layout.mended:
            said.append(
                "The path templates number chunks by episode_index, but the files lie by "
                "episode_chunk, and are read from there. A training loader will not find them."
            )
        for message in said:
            yield Defect(
                level="note",
                message=message,
                expected="A description of the files that are there.",
                remedy="Correct meta/info.json.",
                file=self.layout.relative("meta/info.json"),
            )

    def _take_census(self) -> Iterator[Defect]:
        """Fill `held`, and yield a defect for each data file that cannot be opened."""
        files = self.layout.data_files()
        if not self.info.shares_files:
            # With a file to each episode, only those that no entry accounts for need a look.
            listed = {self._own_file(index) for index in self.catalogue.episodes}
            files = [file for file in files if file not in listed]
        for file in files:
            try:
                for holding in holdings(self.layout.root, file):
                    self.held[holding.rows.episode_index].append(holding)
            except Shortage:
                raise
            except (Unreadable, NotRead) as error:
                if type(error) is NotRead:
                    self.unsupported[file] = f"{file}: {error}"
                yield Defect(
                    check="unreadable",
                    message=str(error),
                    expected="A complete parquet file.",
                    remedy="Download it again, or record its episodes again.",
                    file=file,
                )

    def misnumbered(self) -> Iterator[Defect]:
        entries = self.catalogue.episodes
        # What is listed in a file that cannot be read is absent, but no gap.
        if not self.catalogue.defects:
            yield from numbering.gaps(self.layout, self.indices)
        yield from numbering.disorder(self.layout, list(entries))
        is_whole = not self.unopened and all(self.held[index] for index in self.indices)
        if self.info.shares_files and is_whole:
            yield from numbering.row_positions(self.layout, entries, self.held)

    def episode(self, index: int) -> Episode:
        entry = self.catalogue.episodes.get(index, Entry())
        defects = [] if index in self.catalogue.episodes else [consistency.unlisted()]
        declared = self._declared_file(index, entry)
        held = sorted(self.held[index], key=lambda holding: holding.rows.path != declared)
        rows = self._rows(index, declared, held)
        if self.info.shares_files and held:
            defects += consistency.pointers(entry, declared, held)
        length = entry.integer("length")
        if length is None and held:
            length = held[0].count
        cameras = [
            self._camera(key, feature, index, entry, rows, length)
            for key, feature in self.info.features.items()
            if feature.is_camera and key not in self.unrecorded
        ]
        metadata = Entry({"robot_type": self.info.robot_type} | entry.fields).extras()
        tasks, verdict = self.modality.apart(self._tasks(entry, rows, held))
        subtasks = self.catalogue.subtasks
        name = f"episode_{index:06d}"
        episode = Episode(
            root=self.layout.root,
            name=self.layout.relative(name),
            instruction="; ".join(tasks),
            expects_instruction=True,
            group=metadata.pop("group", ""),
            metadata=metadata | verdict,
            captions=read_subtasks(self.layout, rows, subtasks) if isinstance(rows, Rows) else [],
            cameras=cameras,
            logs=[Log(source=rows, columns=self.columns, fps=self.info.fps)],
            fps=self.info.fps,
            length=length,
            defects=defects,
            not_read="" if held else self.unsupported.get(declared or "", ""),
        )
        files = [part.path for part in episode.parts()]
        aliases = [name, str(index), self.layout.relative(str(index)), *files]
        aliases += [PurePosixPath(file).name for file in files]
        return episode.model_copy(update={"aliases": aliases})

    def _own_file(self, index: int) -> str:
        return self.layout.data_path(index, index // self.info.chunks_size, index)

    def _declared_file(self, index: int, entry: Entry) -> str | None:
        if not self.info.shares_files:
            return self._own_file(index)
        chunk, file = entry.integer("data/chunk_index"), entry.integer("data/file_index")
        return None if file is None else self.layout.data_path(index, chunk or 0, file)

    def _rows(self, index: int, declared: str | None, held: list[Holding]) -> Rows | Nowhere:
        if self.info.shares_files and held:
            return held[0].rows
        if declared is None:
            return NO_ROWS.model_copy(update={"may_exist": bool(self.unopened)})
        if not self.layout.holds(declared):
            return OUTSIDE
        # An empty range still names the file, so that reading it tells what is wrong with it.
        within = (0, 0) if self.info.shares_files else None
        return Rows(path=declared, episode_index=index, within=within)

    def _tasks(self, entry: Entry, rows: Rows | Nowhere, held: list[Holding]) -> list[str]:
        tasks = entry.texts("tasks")
        if not tasks and not held and isinstance(rows, Rows) and rows.within is None:
            with suppress(Unreadable, NotDownloaded):
                held = list(holdings(self.layout.root, rows.path))
        if not tasks and held:
            tasks = [self.catalogue.tasks.get(index, "") for index in held[0].task_indices]
        return [task.strip() for task in tasks if re.search(r"[^\W_]", task)]

    def _camera(
        self,
        key: str,
        feature: Feature,
        index: int,
        entry: Entry,
        rows: Rows | Nowhere,
        length: int | None,
    ) -> Camera:
        source: Video | Images | Nowhere
        if feature.dtype == "video":
            source = self._video(key, index, entry, length)
        elif isinstance(rows, Rows):
            source = Images(rows=rows, column=key, fps=self.info.fps)
        else:
            source = rows
        codec = feature.declared("codec")
        return Camera(
            name=key,
            source=source,
            declared_codec=codec if isinstance(codec, str) else None,
            is_depth=feature.declared("is_depth_map") is True or "depth" in key.lower(),
        )

    def _video(self, key: str, index: int, entry: Entry, length: int | None) -> Video | Nowhere:
        chunk, file, window = index // self.info.chunks_size, index, None
        if self.info.shares_files:
            chunk = entry.integer(f"videos/{key}/chunk_index") or 0
            file = entry.integer(f"videos/{key}/file_index") or 0
            window = self._window(key, entry, length)
            # A guess could show a judge another episode's frames, unless there is no other.
            own_file = entry.integer(f"videos/{key}/file_index") is not None
            if window is None and not own_file and len(self.indices) > 1:
                return UNPLACED
        path = self.layout.video_path(key, index, chunk, file)
        return Video(path=path, window=window) if self.layout.holds(path) else OUTSIDE

    def _window(self, key: str, entry: Entry, length: int | None) -> Window | None:
        start_s = entry.number(f"videos/{key}/from_timestamp")
        end_s = entry.number(f"videos/{key}/to_timestamp")
        if start_s is None:
            return None
        if end_s is None:
            end_s = start_s + (length or 0) / self.info.fps
        return Window(start_s=start_s, end_s=max(start_s, end_s), fps=self.info.fps)
