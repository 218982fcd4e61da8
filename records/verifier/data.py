"""Compares files on disk with the subjects of decisions. Superseded decisions do not count."""

import hashlib
from collections.abc import Container
from functools import lru_cache
from pathlib import Path, PurePosixPath

from inputs.errors import BadInput
from records.errors import Invalid, quoted
from records.verifier.entries import Entry
from records.verifier.shapes import Decision, Subject

SHOWN = 10


class Folder:
    """A dataset, which must hold every file that was decided on."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        # In LeRobot v3 many episodes share a file.
        self._fault = lru_cache(maxsize=2**14)(self._examine)
        self._faults: dict[int, list[str]] = {}
        self._files_seen = False

    def compare(self, entry: Entry) -> None:
        if (superseded := entry.predicate(Decision).supersedes) is not None:
            self._faults.pop(superseded, None)
        for subject in _files(entry):
            self._files_seen = True
            if fault := self._fault(subject.name, subject.digest.sha256):
                self._faults.setdefault(entry.index, []).append(fault)

    def conclude(self, recalled: Container[int]) -> str:
        if not self._files_seen:
            return f"No decision names a file yet, so nothing in {self._root} was compared."
        if faults := sorted({fault for each in self._faults.values() for fault in each}):
            raise Invalid(_listing(f"{self._root} does not match the decisions:", faults))
        return f"Every file that the decisions name is in {self._root}, unchanged."

    def _examine(self, name: str, sha256: str) -> str | None:
        path = self._root / name
        try:
            if not self._holds(name):
                return f"{quoted(name)} is outside the folder, and was not read."
            if not path.is_file():
                return f"{quoted(name)} is missing."
            return None if _sha256(path) == sha256 else f"{quoted(name)} was changed."
        except (OSError, ValueError, RuntimeError):
            return f"{quoted(name)} cannot be read."

    def _holds(self, name: str) -> bool:
        """The file itself may be a link, as it is in a Hugging Face cache; its folder may not."""
        if Path(name).anchor or ".." in Path(name).parts:
            return False
        return (self._root / name).parent.resolve().is_relative_to(self._root)


class File:
    """One file, which some decision must name by its digest."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        try:
            self._sha256 = _sha256(path)
        except OSError as error:
            raise BadInput(f"Cannot read {path}: {error.strerror}.") from error
        self._same_content: dict[int, str] = {}
        self._same_name: set[int] = set()

    def compare(self, entry: Entry) -> None:
        decision = entry.predicate(Decision)
        if decision.supersedes is not None:
            self._same_content.pop(decision.supersedes, None)
            self._same_name.discard(decision.supersedes)
        for subject in _files(entry):
            parts = PurePosixPath(subject.name).parts
            if self._path.parts[-len(parts) :] == parts:
                self._same_name.add(entry.index)
            if subject.digest.sha256 == self._sha256:
                summary = f"{quoted(decision.episode)}: {quoted(decision.verdict)}"
                self._same_content[entry.index] = f"{summary} (record {entry.index})"

    def conclude(self, recalled: Container[int]) -> str:
        # A kept episode's video must not pass under the name of a rejected one.
        if self._same_name and self._same_name.isdisjoint(self._same_content):
            raise Invalid(f"{self._path} was changed since record {min(self._same_name)}.")
        if not self._same_content:
            raise Invalid(f"{self._path} was changed, or no current decision is about it.")
        standing = [said for index, said in self._same_content.items() if index not in recalled]
        if not standing:
            raise Invalid(f"The decision on {self._path} was recalled, and none replaces it yet.")
        return _listing(f"{self._path} was decided on as:", standing)


def open_data(path: Path) -> Folder | File:
    if path.is_dir():
        return Folder(path)
    if path.is_file():
        return File(path)
    raise BadInput(f"{path} is neither a folder nor a file.")


def _files(entry: Entry) -> list[Subject]:
    return [each for each in entry.statement.subject if each.annotations.get("file") is not False]


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _listing(heading: str, items: list[str]) -> str:
    more = [f"and {len(items) - SHOWN} more"] if len(items) > SHOWN else []
    return "\n  ".join([heading, *items[:SHOWN], *more])
