"""An episode's links, fetched as local files."""

from collections.abc import Collection
from pathlib import Path

from evaluators.runner.server import Json, Server


def fetch(server: Server, episode: Json, wanted: Collection[str], folder: Path) -> Json:
    """The paths, by kind. Clips and times are lists, in the order of the cameras."""

    def saved(link: str, name: str) -> str:
        server.download(link, folder / name)
        return str(folder / name)

    files: Json = {}
    for kind, link, suffix in (("clips", "clip", "mp4"), ("times", "times", "json")):
        if kind in wanted:
            cameras = enumerate(episode["cameras"])
            files[kind] = [saved(camera[link], f"camera-{n}.{suffix}") for n, camera in cameras]
    for kind in ("signals", "measurements"):
        if kind in wanted and episode[kind]:
            files[kind] = saved(episode[kind], f"{kind}.json")
    return files
