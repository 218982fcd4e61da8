"""Writing a folder that may belong in a bucket."""

import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from inputs.buckets import BucketPath
from inputs.locations import Location

AT_ONCE = 8
# A bucket cannot rename a folder into place, so this object is written last.
WHOLE = ".whole"


@contextmanager
def writing(folder: Location) -> Iterator[Path]:
    """Where to write the folder, which may not exist yet. For a bucket, it is uploaded after."""
    if isinstance(folder, Path):
        yield folder
        return
    with TemporaryDirectory(prefix="keepset-") as scratch:
        yield Path(scratch, "draft")
        upload(Path(scratch, "draft"), folder)


def upload(draft: Path, folder: BucketPath) -> None:
    def send(file: Path) -> None:
        (folder / file.relative_to(draft).as_posix()).upload(file)

    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(send, filter(Path.is_file, draft.rglob("*"))))
    (folder / WHOLE).write_bytes(b"")


def is_whole(folder: Location) -> bool:
    return folder.is_dir() if isinstance(folder, Path) else (folder / WHOLE).is_file()


def remove(folder: Location) -> None:
    if isinstance(folder, Path):
        shutil.rmtree(folder, ignore_errors=True)
    else:
        folder.remove()
