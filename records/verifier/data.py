"""Compares files on disk with the subjects of decisions, but for the superseded and erased."""

import hashlib
from collections.abc import Container, Sequence
from enum import Enum
from functools import lru_cache
from itertools import product
from pathlib import Path, PurePosixPath

from inputs.errors import BadInput
from records.errors import Invalid, quoted
from records.verifier.entries import Entry
from records.verifier.shapes import Decision, Subject

SHOWN = 10

# A folder, and a file's name in it.
Place = tuple[Path, str]


class Fault(Enum):
    CHANGED = "was changed"
    MISSING = "is missing"
    OUTSIDE = "is outside the folder, and was not read"
    UNREADABLE = "cannot be read"


class Folder:
    """One or more datasets, which between them must hold every file that was decided on.

    Only a fix's files may be absent: Keepset wrote them outside the source, often under its paths.
    """

    def __init__(self, root: Path, *more: Path) -> None:
        self._roots = list(dict.fromkeys(each.resolve() for each in (root, *more)))
        # In LeRobot v3 many episodes share a file.
        self._digest = lru_cache(maxsize=2**14)(_digest_in)
        self._faults: dict[int, list[str]] = {}
        self._absent_fixes: dict[int, str] = {}
        # A sound copy in one folder must not excuse a changed file in another.
        self._differing: dict[int, list[Place]] = {}
        self._vouched: set[Place] = set()
        self._files_seen = False

    def compare(self, entry: Entry) -> None:
        decision = entry.predicate(Decision)
        if decision.supersedes is not None:
            self.forget(decision.supersedes)
        if not (files := _files(entry)):
            return
        nearest = min((self._faults_in(root, files) for root in self._roots), key=_distance)
        if decision.made_by_fix and nearest:
            self._absent_fixes[entry.index] = quoted(decision.episode)
            return
        self._files_seen = True
        if nearest:
            self._faults[entry.index] = [self._said(*fault) for fault in nearest.items()]
        if len(self._roots) > 1:
            for root, file in product(self._roots, files):
                digest = self._digest(root, file.name)
                if digest == file.digest.sha256:
                    self._vouched.add((root, file.name))
                elif not isinstance(digest, Fault) and not decision.made_by_fix:
                    self._differing.setdefault(entry.index, []).append((root, file.name))

    def forget(self, index: int) -> None:
        for found in (self._faults, self._absent_fixes, self._differing):
            found.pop(index, None)

    def conclude(self, recalled: Container[int]) -> str:
        where = " and ".join(map(str, self._roots))
        strays = {place for each in self._differing.values() for place in each} - self._vouched
        faults = {fault for each in self._faults.values() for fault in each}
        if faults := faults | {self._said(place, Fault.CHANGED) for place in strays}:
            verb = "do" if len(self._roots) > 1 else "does"
            raise Invalid(_listing(f"{where} {verb} not match the decisions:", sorted(faults)))
        if not self._absent_fixes:
            if not self._files_seen:
                return f"No decision names a file yet, so nothing in {where} was compared."
            return f"Every file that the decisions name is in {where}, unchanged."
        fixes = _listing(
            f"Not checked: episodes made by a fix, {len(self._absent_fixes):,}. A fix writes new "
            "files, which are not in the source. To check them, add --data for each of their "
            "folders, which the operator holds under fixed/:",
            sorted(self._absent_fixes.values()),
        )
        if not self._files_seen:
            return f"{fixes}\nNo other decision names a file, so nothing in {where} was checked."
        return f"{fixes}\nEvery file that the other decisions name is in {where}, unchanged."

    def _faults_in(self, root: Path, files: list[Subject]) -> dict[Place, Fault]:
        return {
            (root, file.name): digest if isinstance(digest, Fault) else Fault.CHANGED
            for file in files
            if (digest := self._digest(root, file.name)) != file.digest.sha256
        }

    def _said(self, place: Place, fault: Fault) -> str:
        root, name = place
        named = len(self._roots) > 1 and fault != Fault.MISSING
        return f"{quoted(name)}{f' in {root}' if named else ''} {fault.value}."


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
            self.forget(decision.supersedes)
        for subject in _files(entry):
            parts = PurePosixPath(subject.name).parts
            if self._path.parts[-len(parts) :] == parts:
                self._same_name.add(entry.index)
            if subject.digest.sha256 == self._sha256:
                summary = f"{quoted(decision.episode)}: {quoted(decision.verdict)}"
                self._same_content[entry.index] = f"{summary} (record {entry.index})"

    def forget(self, index: int) -> None:
        self._same_content.pop(index, None)
        self._same_name.discard(index)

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


class Several:
    """Folders and single files, given together."""

    def __init__(self, paths: Sequence[Path]) -> None:
        folders = [path for path in paths if path.is_dir()]
        self._parts = [open_data(path) for path in paths if path not in folders]
        self._parts += [Folder(*folders)] if folders else []

    def compare(self, entry: Entry) -> None:
        for part in self._parts:
            part.compare(entry)

    def forget(self, index: int) -> None:
        for part in self._parts:
            part.forget(index)

    def conclude(self, recalled: Container[int]) -> str:
        return "\n".join(part.conclude(recalled) for part in self._parts)


def open_data(path: Path) -> Folder | File:
    if path.is_dir():
        return Folder(path)
    if path.is_file():
        return File(path)
    raise BadInput(f"{path} is neither a folder nor a file.")


def _digest_in(root: Path, name: str) -> str | Fault:
    path = root / name
    try:
        if not _holds(root, name):
            return Fault.OUTSIDE
        return _sha256(path) if path.is_file() else Fault.MISSING
    except (OSError, ValueError, RuntimeError):
        return Fault.UNREADABLE


def _holds(root: Path, name: str) -> bool:
    """The file itself may be a link, as it is in a Hugging Face cache; its folder may not."""
    if Path(name).anchor or ".." in Path(name).parts:
        return False
    return (root / name).parent.resolve().is_relative_to(root)


def _distance(faults: dict[Place, Fault]) -> tuple[int, int]:
    """An episode's faults are told of the folder that is likeliest its own."""
    return len(faults), list(faults.values()).count(Fault.MISSING)


def _files(entry: Entry) -> list[Subject]:
    return [each for each in entry.statement.subject if each.annotations.get("file") is not False]


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _listing(heading: str, items: list[str]) -> str:
    more = [f"and {len(items) - SHOWN} more"] if len(items) > SHOWN else []
    return "\n  ".join([heading, *items[:SHOWN], *more])
