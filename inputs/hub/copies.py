"""Keepset's copy of a dataset: plain files, which follow the Hub from commit to commit.

The library's own cache is not used. It is made of links, and erasing could not reach it.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from threading import Event, Lock

from filelock import FileLock

from inputs.buckets import Unavailable
from inputs.errors import BadInput
from inputs.hub.address import Address
from inputs.hub.client import Client, File, Listing, Token
from inputs.locations import Location, copy, move, relative, size_of, walk

AT_ONCE = 8
# Left free for the database and for clips.
SPARE_BYTES = 200_000_000
TELL_S = 0.25
# No repository's name begins with a dot.
HELD, PARTIAL, LOCK = ".held.json", ".partial", ".lock"
# Takes the bytes that have arrived, and the bytes to download in all.
Tell = Callable[[int, int], None]


def look_up(address: Address, token: Token, *, held: "Copy | None" = None) -> Listing:
    """What the address is now. A commit that `held` has whole needs no network."""
    whole = held and held.whole()
    if whole and whole.commit == address.revision:
        return whole
    try:
        return Client(address, token).listing()
    except (BadInput, Unavailable) as error:
        said = str(error)
        if address.is_short:
            said = f"{address.repository} does not exist as a path in {Path.cwd()}. {said}"
        if whole and isinstance(error, Unavailable):
            said += f" To use the copy that is here, give {replace(address, revision=whole.commit)}"
        raise type(error)(said) from None


@dataclass(frozen=True)
class Copy:
    address: Address
    folder: Location
    # Where files gather on this machine. It is the folder itself, unless that is in a bucket.
    near: Path

    @classmethod
    def of(cls, address: Address, under: Location, near: Path) -> "Copy":
        key = hashlib.sha256(address.title.encode()).hexdigest()
        return cls(address, under / key, near / key)

    @property
    def top(self) -> Location:
        return self.folder / self.address.repository.partition("/")[2]

    @property
    def path(self) -> Location:
        """The folder or file that the address names."""
        return self.top / self.address.folder if self.address.folder else self.top

    def whole(self) -> Listing | None:
        """The commit that it holds, if it lacks no file of it."""
        held = self._held()
        return held if held.commit and self._present(held) == held.files else None

    def update(self, to: Listing, token: Token, tell: Tell, *, take: "Copy | None" = None) -> int:
        """Brings it to that commit. Returns how many files were downloaded.

        Nothing changes until every new file has arrived. `take` is a copy to use up.
        """
        partial = self.near / PARTIAL
        self.near.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.near / LOCK):
            partial.mkdir(exist_ok=True)
            present = self._present(held := self._held())
            new = {path: file for path, file in to.files.items() if present.get(path) != file}
            if take and take.near.is_dir():
                take._hand_over(set(new.values()), partial)
            if held == to and not new:
                return 0
            paths = {file: path for path, file in new.items()}
            arrived = {file: _size(partial / file.digest) for file in paths}
            self._ensure_room(sum(file.size for file in new.values()) - sum(arrived.values()))
            # Renumbering gives old files new names.
            for path, file in present.items():
                if file in paths and arrived[file] < file.size:
                    copy(self.top / path, partial / file.digest)
                    arrived[file] = file.size
            lacking = [file.size - size for file, size in arrived.items() if size < file.size]
            client = Client(self.address, token)
            _download(client, to.commit, paths, partial, lambda done: tell(done, sum(lacking)))
            self._switch(to, new, paths)
            shutil.rmtree(partial)
        return len(lacking)

    def _switch(self, to: Listing, new: dict[str, File], last: dict[File, str]) -> None:
        staying = {path: file for path, file in to.files.items() if path not in new}
        # If this is cut short, the list must not vouch for a file that has been replaced.
        self._note(Listing("", staying))
        for path in set(self._paths()) - set(staying):
            (self.top / path).unlink()
        if isinstance(self.top, Path):
            for folder, _, _ in os.walk(self.top, topdown=False):
                with suppress(OSError):
                    Path(folder).rmdir()
        for path, file in new.items():
            source, destination = self.near / PARTIAL / file.digest, self.top / path
            if path != last[file]:
                source = shutil.copyfile(source, source.with_name("twin"))
            if isinstance(destination, Path):
                destination.parent.mkdir(parents=True, exist_ok=True)
            move(source, destination)
        self._note(to)

    def _hand_over(self, wanted: set[File], to: Path) -> None:
        with FileLock(self.near / LOCK):
            top = self.near / self.top.name
            found = {file: self.near / PARTIAL / file.digest for file in wanted}
            found |= {file: top / path for path, file in self._present(self._held()).items()}
            for file in wanted:
                if _size(found[file]) > _size(to / file.digest):
                    shutil.move(found[file], to / file.digest)
        shutil.rmtree(self.near, ignore_errors=True)

    def _ensure_room(self, needed: int) -> None:
        free = shutil.disk_usage(self.near).free
        if needed > 0 and needed + SPARE_BYTES > free:
            raise BadInput(
                f"{self.address} needs {(needed + SPARE_BYTES) / 1e9:,.1f} GB on the disk, and "
                f"{free / 1e9:,.1f} GB is free. Free some space, or name one of its folders."
            )

    def _paths(self) -> Iterator[str]:
        for parent, _, names in walk(self.top, onerror=lambda _: None):
            yield from (relative(parent / name, self.top) for name in names)

    def _present(self, held: Listing) -> dict[str, File]:
        """Erasing deletes files, and leaves the list as it is."""
        there = (path for path in self._paths() if path in held.files)
        return {p: held.files[p] for p in there if size_of(self.top / p) == held.files[p].size}

    def _held(self) -> Listing:
        try:
            held = json.loads((self.folder / HELD).read_bytes())
            return Listing(held["commit"], {p: File(**one) for p, one in held["files"].items()})
        except (FileNotFoundError, ValueError):
            return Listing("", {})

    def _note(self, held: Listing) -> None:
        draft = self.near / PARTIAL / HELD
        draft.write_text(json.dumps(asdict(held)))
        move(draft, self.folder / HELD)


def _size(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0


def _download(
    client: Client, commit: str, paths: dict[File, str], into: Path, tell: Callable[[int], None]
) -> None:
    """Only the caller's thread tells of progress, so `tell` may write to the database."""
    waiting, lock, stop, done = iter(paths.items()), Lock(), Event(), 0

    def advance(count: int) -> None:
        nonlocal done
        if stop.is_set():
            raise CancelledError
        with lock:
            done += count

    def work() -> None:
        while not stop.is_set():
            with lock:
                file, path = next(waiting, (None, ""))
            if file is None:
                return
            client.download(commit, path, file, into / file.digest, advance)

    with ThreadPoolExecutor(AT_ONCE) as pool:
        running = {pool.submit(work) for _ in range(AT_ONCE)}
        try:
            while running:
                ended, running = wait(running, TELL_S, FIRST_EXCEPTION)
                for one in ended:
                    one.result()
                tell(done)
        finally:
            stop.set()
