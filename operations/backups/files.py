"""Which files of a home folder a backup holds, and putting them back."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from inputs.errors import BadInput
from operations.home import MOVED
from records.files import sync

SQLITE, SECRET_KEY = "keepset.sqlite3", "secret_key"
# Keepset renames a finished folder to such a name. Whatever lies beside it is a draft or a lock.
FINISHED = {
    "uploads": ("[0-9a-f-]{36}", "[0-9a-f]{64}"),
    "archives": ("[0-9a-f]{64}",),
    "fixed": ("[0-9a-f-]{36}",),
    "demo": (r"\d+-and-\d+",),
}
MADE_AGAIN = ("media", "exports")
KEY_LIKE = re.compile(r"(.*[_.-])?keys?([_.-].*)?|.*\.pem")
PASSING = re.compile(rf"\..*|.*\.(lock|new|part)|{re.escape(SQLITE)}.*")
LARGEST_KEY = 1 << 20


def keys(home: Path) -> dict[str, bytes]:
    """The home's key files, matched by a pattern so that a new kind of key is not forgotten."""
    found = [entry for entry in home.iterdir() if KEY_LIKE.fullmatch(entry.name)]
    return {
        file.relative_to(home).as_posix(): file.read_bytes()
        for entry in found
        for file in (files_under(entry) if entry.is_dir() else [entry])
        if not PASSING.fullmatch(file.name) and file.stat().st_size <= LARGEST_KEY
    }


def finished(home: Path) -> Iterator[Path]:
    for name, patterns in FINISHED.items():
        if (home / name).is_dir():
            yield from _matching(home / name, patterns)


def files_under(folder: Path) -> Iterator[Path]:
    def stop(error: OSError) -> None:
        raise error

    for parent, _, names in os.walk(folder, onerror=stop):
        yield from (Path(parent, name) for name in sorted(names))


def spellings(home: Path) -> dict[str, str]:
    """Each copied folder's name, by its path and by where that leads: the database has both."""
    return {str(path): name for name in FINISHED for path in (home / name, (home / name).resolve())}


def unknown(home: Path, key_names: list[str]) -> list[str]:
    """What someone else has put in the home."""
    ours = {MOVED, *FINISHED, *MADE_AGAIN, *(name.partition("/")[0] for name in key_names)}
    others = (entry.name for entry in home.iterdir() if entry.name not in ours)
    return sorted(name for name in others if not PASSING.fullmatch(name))


def ensure_no_other_keys(staged: Path, home: Path) -> None:
    """Refuses a home with keys of its own, but for the secret key, which every start makes."""
    theirs = keys(staged)
    for name, content in keys(home).items():
        if name != SECRET_KEY and theirs.get(name) != content:
            raise BadInput(
                f"{home / name} is not a key of this backup, and is not replaced. "
                "Set KEEPSET_HOME to a new folder."
            )


def put_in_place(staged: Path, home: Path) -> None:
    """Moves files and keys in. A folder that is there stays: its name fixes its content."""
    for folder in list(finished(staged)):
        target = home / folder.relative_to(staged)
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            # To another disk a move is a copy, and half a copy must not look finished.
            draft = target.with_name(f".{target.name}.part")
            shutil.rmtree(draft, ignore_errors=True)
            shutil.move(folder, draft)
            draft.rename(target)
            sync(target.parent)
    present = keys(home)
    for name in keys(staged):
        if present.get(name) != (staged / name).read_bytes():
            (home / name).parent.mkdir(0o700, parents=True, exist_ok=True)
            (staged / name).replace(home / name)
            sync((home / name).parent)


def _matching(folder: Path, patterns: tuple[str, ...]) -> Iterator[Path]:
    for entry in folder.iterdir():
        if re.fullmatch(patterns[0], entry.name) and entry.is_dir():
            yield from _matching(entry, patterns[1:]) if patterns[1:] else [entry]
