"""Uploaded files, kept whole or not at all, under a name that their content gives them."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.files import File
from filelock import FileLock

from accounts.models import Project
from episodes.digests import sha256
from episodes.formats.archives import is_archive
from episodes.formats.sources import is_relative
from episodes.models import Episode
from episodes.store import store
from inputs.errors import BadInput
from inputs.folders import is_whole, writing
from inputs.folders import remove as remove_folder
from inputs.locations import Location, locate
from records.statements import digest

LONGEST_NAME_BYTES = 255


def too_large() -> str:
    return (
        f"An upload holds at most {settings.KEEPSET_UPLOAD_LIMIT_MB:,} MB. Send the dataset in "
        "parts, or put it in a folder or bucket that this server's operator allows."
    )


def keep(files: Sequence["File[Any]"], project: Project) -> str:
    """Store the files. Returns the file's place if there is one, and else their folder's."""
    if sum(file.size for file in files) > settings.KEEPSET_UPLOAD_LIMIT_MB * 1_000_000:
        raise BadInput(too_large())
    named: dict[str, File[Any]] = {}
    for file in files:
        if named.setdefault(name := _name_of(file), file) is not file:
            raise BadInput(f"Two files are named {name!r}. Send their folder, or an archive of it.")
    content = digest({name: _digest_of(file) for name, file in named.items()})
    try:
        folder = _write(named, f"{project.public_id}/{content}")
    except OSError as error:
        raise BadInput(f"The server could not store the upload: {error.strerror}.") from error
    return f"{folder}/{name}" if len(named) == 1 else folder


def remove(kept: str) -> None:
    """Delete an upload and what was unpacked from it, but for what holds an episode."""
    path = locate(kept)
    roots = {one / "uploads" for one in _stores()}
    folders = [one for one in (path, path.parent) if one.parent.parent in roots]
    if is_archive(path) and (unpacked := sha256(path)):
        folders += [one / "archives" / unpacked for one in _stores()]
    for folder in folders:
        if not Episode.objects.filter(root__startswith=str(folder)).exists():
            remove_folder(folder)


def without_folders(message: str) -> str:
    """The message without the server's folders, since an uploader knows only the file's name."""
    ours = "|".join(re.escape(str(one)) for one in _stores())
    folder = rf"(?:{ours})/(?:uploads/[\w-]+|archives)/\w{{64}}"
    return re.sub(folder, "The upload", re.sub(f"{folder}/", "", message))


def _write(files: dict[str, "File[Any]"], key: str) -> str:
    """The only write of uploaded data."""
    folder = store().resolve() / "uploads" / key
    if not is_whole(folder):
        with writing(folder) as near:
            _place(files, near)
    return str(folder)


def _place(files: dict[str, "File[Any]"], folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / ".lock"), TemporaryDirectory(dir=folder.parent) as scratch:
        if not folder.is_dir():
            (draft := Path(scratch, "draft")).mkdir()
            for name, file in files.items():
                with (draft / name).open("wb") as copy:
                    copy.writelines(file.chunks())
            draft.rename(folder)


def _stores() -> set[Location]:
    """What was uploaded before a bucket was set is still in the home folder."""
    return {store().resolve(), Path(settings.KEEPSET_HOME).resolve()}


def _name_of(file: "File[Any]") -> str:
    name = PurePosixPath(file.name or "").name
    is_short = 0 < len(name.encode(errors="replace")) <= LONGEST_NAME_BYTES
    if not (is_short and name.isprintable() and is_relative(name)):
        raise BadInput(f"{name[:100]!r} has a name that cannot be stored. Rename it.")
    return name


def _digest_of(file: "File[Any]") -> str:
    hashed = hashlib.sha256()
    for chunk in file.chunks():
        hashed.update(chunk)
    return hashed.hexdigest()
