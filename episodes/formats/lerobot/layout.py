"""Where a dataset's files are. Its templates are untrusted, and must not lead out of it."""

import os
import re
from pathlib import Path

from episodes.formats.lerobot.info import Info
from episodes.formats.places import Place
from episodes.formats.sources import is_relative
from inputs.errors import BadInput
from inputs.locations import Location, relative

SIGNS = ("meta/info.json", "meta/episodes.jsonl", "meta/episodes", "meta/tasks.jsonl")
# Not str.format, which would let a template reach attributes or ask for a gigabyte of padding.
PLACEHOLDER = re.compile(r"\{(\w+)(?::(0?\d?)d?)?\}")
V2_DATA = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
V2_VIDEO = "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4"
V3_DATA = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
V3_VIDEO = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"


def is_lerobot(folder: Location) -> bool:
    if not isinstance(folder, Path):
        return any(f"meta/{path.name}" in SIGNS for path in (folder / "meta").iterdir())
    # Unlike Path.exists, this does not raise for a folder that may not be entered.
    return any(os.path.lexists(folder / sign) for sign in SIGNS)


class Layout(Place):
    def __init__(self, root: Location, folder: Location) -> None:
        super().__init__(root, folder)
        self.info = Info.read(root / self.metadata("meta/info.json"))
        data, video = (V3_DATA, V3_VIDEO) if self.info.shares_files else (V2_DATA, V2_VIDEO)
        self._data = self.info.data_path or data
        self._video = self.info.video_path or video
        # Whether a file was found only by reading a template as it was meant.
        self.mended = False

    def metadata(self, path: str) -> str:
        if not self.holds(self.relative(path)):
            raise BadInput(f"{self.folder / path} is a link that leads outside the dataset.")
        return self.relative(path)

    def files(self, pattern: str) -> list[str]:
        paths = (path for path in self.folder.glob(pattern) if not path.name.startswith("."))
        return sorted(filter(self.holds, (relative(p, self.root) for p in paths)))

    def data_files(self) -> list[str]:
        self.data_path(0, 0, 0)
        return self.files(re.sub(r"\*+", "*", PLACEHOLDER.sub("*", self._data)))

    def data_path(self, episode: int, chunk: int, file: int) -> str:
        return self._find("data_path", self._data, episode, chunk, file, key="")

    def video_path(self, key: str, episode: int, chunk: int, file: int) -> str:
        return self._find("video_path", self._video, episode, chunk, file, key=key)

    def _find(
        self, field: str, template: str, episode: int, chunk: int, file: int, *, key: str
    ) -> str:
        """GR00T's sample numbers its chunks by episode in its templates, but not on disk."""
        path = self._fill(field, template, episode, chunk, file, key=key)
        meant = template.replace("chunk-{episode_index", "chunk-{episode_chunk")
        if meant == template or self.info.shares_files or (self.root / path).exists():
            return path
        other = self._fill(field, meant, episode, chunk, file, key=key)
        if not (self.root / other).exists():
            return path
        self.mended = True
        return other

    def _fill(
        self, field: str, template: str, episode: int, chunk: int, file: int, *, key: str
    ) -> str:
        # Writers name their placeholders freely, so each is known by a word in it.
        meanings = {"chunk": chunk, "file": file, "episode": episode}

        def value(match: re.Match[str]) -> str:
            name, width = match.groups()
            if any(word in name for word in ("key", "camera")):
                return key
            for word, number in meanings.items():
                if word in name:
                    return format(number, f"{width or ''}d")
            return match[0]

        path = PLACEHOLDER.sub(value, template)
        where = f"{self.folder / 'meta/info.json'}: {field}"
        if "{" in path:
            raise BadInput(f"{where} has a placeholder that cannot be filled: {template!r}.")
        if not is_relative(path) or not Path(path).name:
            raise BadInput(f"{where} leads outside the dataset, to {path!r}.")
        return self.relative(path)
