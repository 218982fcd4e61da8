"""A backup's file: a tar, and then a line with the SHA-256 of that tar.

A tar has no index, so neither writing nor reading it needs memory for each file.
"""

import errno
import gzip
import hashlib
import io
import json
import os
import secrets
import shutil
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO, Any, BinaryIO, cast

from inputs.errors import BadInput
from operations.backups.contents import FORMAT, Header
from records.files import sync

HEADER, TABLES, HOME = "keepset-backup.json", "tables", "home"
MAGIC = HEADER.encode() + b"\0"
CHECKSUM_BYTES = 65
MEGABYTE = 1 << 20
# A tar states a size before the bytes, so a table goes in as parts that fit in memory.
PART_BYTES = 8 * MEGABYTE
MALFORMED = (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError)

Row = list[Any]


class Writer:
    def __init__(self, tar: tarfile.TarFile) -> None:
        self._tar = tar
        self._linked: dict[tuple[int, int], str] = {}
        self.files = 0

    def add_header(self, header: Header) -> None:
        self._add(HEADER, json.dumps(header.model_dump(mode="json"), indent=1).encode())

    def add_table(self, name: str, rows: Iterable[Row]) -> None:
        for number, part in enumerate(_parts(rows), start=1):
            self._add(f"{TABLES}/{name}/{number:06}.jsonl.gz", gzip.compress(part, 3))

    def add_key(self, name: str, content: bytes) -> None:
        self._add(f"{HOME}/{name}", content)

    def add_file(self, name: str, path: Path) -> None:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            member = _member(f"{HOME}/{name}", status.st_size)
            # An unpacked archive may give one large file many names.
            if status.st_nlink > 1:
                first = self._linked.setdefault((status.st_dev, status.st_ino), member.name)
                if first != member.name:
                    member.type, member.linkname, member.size = tarfile.LNKTYPE, first, 0
            self._write(member, file)
        self.files += 1

    def _add(self, name: str, content: bytes) -> None:
        self._write(_member(name, len(content)), io.BytesIO(content))

    def _write(self, member: tarfile.TarInfo, file: BinaryIO) -> None:
        self._tar.addfile(member, file)
        _forget_members(self._tar)


@contextmanager
def writing(path: Path) -> Iterator[Writer]:
    """The file appears whole or not at all, for its owner alone, and replaces nothing."""
    draft = path.with_name(f".keepset-backup.{secrets.token_hex(4)}.part")
    draft.touch(0o600, exist_ok=False)
    try:
        with draft.open("wb") as file:
            hashing = _Hashing(file)
            with tarfile.TarFile(fileobj=cast(BinaryIO, hashing), mode="w") as tar:
                yield Writer(tar)
            file.write(f"{hashing.digest.hexdigest()}\n".encode())
        sync(draft)
        _name(draft, path)
        sync(path.parent)
    finally:
        draft.unlink(missing_ok=True)


class Backup:
    """A backup whose checksum, header and names have all been checked."""

    def __init__(self, path: Path) -> None:
        self.path, self.files, self.file_bytes = path, 0, 0
        with self._reading():
            self._check_sum()
            self.header = self._read_header()
            for _, member in self._members():
                self._vet(member)

    def parts(self) -> Iterator[tuple[str, list[Row]]]:
        with self._reading():
            for tar, member in self._members():
                if member.name.startswith(f"{TABLES}/"):
                    name = member.name.split("/")[1]
                    with gzip.open(_content(tar, member)) as lines:
                        yield name, [json.loads(line) for line in lines]

    def unpack_home(self, folder: Path) -> None:
        for tar, member in self._members():
            if member.name.startswith(f"{HOME}/"):
                path = folder / member.name.removeprefix(f"{HOME}/")
                path.parent.mkdir(parents=True, exist_ok=True)
                if member.islnk():
                    path.hardlink_to(folder / member.linkname.removeprefix(f"{HOME}/"))
                    continue
                path.touch(0o600, exist_ok=False)
                with path.open("wb") as file:
                    shutil.copyfileobj(_content(tar, member), file, MEGABYTE)
                sync(path)

    def _check_sum(self) -> None:
        with self.path.open("rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                raise BadInput(f"{self.path} is not a backup made by `keepset backup`.")
            left, digest = file.seek(0, os.SEEK_END) - CHECKSUM_BYTES, hashlib.sha256()
            file.seek(0)
            while left > 0 and (chunk := file.read(min(left, MEGABYTE))):
                digest.update(chunk)
                left -= len(chunk)
            if file.read(CHECKSUM_BYTES) != f"{digest.hexdigest()}\n".encode():
                raise BadInput(f"{self.path} is damaged or cut short: its checksum does not match.")

    def _read_header(self) -> Header:
        with tarfile.open(self.path, "r:") as tar:
            said = json.load(_content(tar, next(iter(tar))))
        format = said.get("format") if isinstance(said, dict) else None
        if isinstance(format, int) and format > FORMAT:
            raise BadInput(f"{self.path} was made by a newer Keepset. Upgrade, and try again.")
        return Header.model_validate(said)

    def _vet(self, member: tarfile.TarInfo) -> None:
        names = [member.name, member.linkname] if member.islnk() else [member.name]
        if not (member.isfile() or member.islnk()) or any(map(_escapes, names)):
            raise BadInput(f"{self.path} is refused: {member.name!r} leads outside its folder.")
        top, *rest = member.name.split("/")
        is_table = top == TABLES and len(rest) == 2 and rest[0] in self.header.census.tables
        if all(name.startswith(f"{HOME}/") for name in names):
            self.files += 1
            self.file_bytes += member.size
        elif member.islnk() or not (is_table or member.name == HEADER):
            raise ValueError(f"{member.name!r} does not belong in it")

    def _members(self) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
        with tarfile.open(self.path, "r:") as tar:
            while member := tar.next():
                _forget_members(tar)
                yield tar, member

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except MALFORMED as error:
            cause = str(error).partition("\n")[0]
            raise BadInput(f"{self.path} is not a sound backup: {cause}.") from error
        except OSError as error:
            raise BadInput(f"Cannot read {self.path}: {error.strerror}.") from error


class _Hashing:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self.digest, self.tell = file, hashlib.sha256(), file.tell

    def write(self, data: bytes) -> int:
        self.digest.update(data)
        return self._file.write(data)


def _parts(rows: Iterable[Row]) -> Iterator[bytearray]:
    part = bytearray()
    for row in rows:
        part += json.dumps(row, separators=(",", ":")).encode() + b"\n"
        if len(part) >= PART_BYTES:
            yield part
            part = bytearray()
    if part:
        yield part


def _member(name: str, size: int) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.size, member.mode = size, 0o600
    return member


def _content(tar: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    if not member.isfile():
        raise ValueError(f"{member.name!r} is not a file")
    return cast(IO[bytes], tar.extractfile(member))


def _forget_members(tar: tarfile.TarFile) -> None:
    """tarfile lists every member that it has met, and an archive may hold half a million."""
    tar.members.clear()  # type: ignore[attr-defined]


def _escapes(name: str) -> bool:
    # On Windows, a part may hold a backslash or a drive.
    return any(
        part in ("", ".", "..") or "\0" in part or PurePath(part).name != part
        for part in name.split("/")
    )


def _name(draft: Path, path: Path) -> None:
    try:
        path.hardlink_to(draft)
    except OSError as error:
        # Some disks have no links. A rename would replace what is there, so look first.
        if os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path)) from error
        draft.rename(path)
