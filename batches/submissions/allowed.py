"""The folders, buckets and Hub datasets that the operator lets customers import from."""

import os
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings

from accounts.models import LOCAL, Project, User
from episodes.formats.files import TABLE
from episodes.formats.manifest import is_manifest
from episodes.store import store
from inputs.errors import BadInput
from inputs.hub.address import DATASETS, Address, parse

BUCKET = "s3://"
LONGEST = 1000


def places() -> list[str]:
    on_hub = (DATASETS + name.strip("*") for name in settings.KEEPSET_IMPORT_HUB)
    return [*settings.KEEPSET_IMPORT_FOLDERS, *settings.KEEPSET_IMPORT_BUCKETS, *on_hub]


def may_import(project: Project, user: User) -> bool:
    """Whether they may name a place. Anyone can make a project, an expert included."""
    return project.organisation.name == LOCAL or user.username in settings.KEEPSET_IMPORT_USERS


def allowed(typed: str) -> str:
    """The place, spelt one way. A refusal is the same whether or not anything is there."""
    where = typed.strip().strip("\"'")
    if address := parse(where):
        if _is_shared(address):
            return str(address)
        if not (address.is_short or settings.KEEPSET_IMPORT_HUB):
            raise BadInput("This server's operator has not allowed the Hub. Upload the data.")
    elif 0 < len(where) <= LONGEST and where.isprintable() and ".." not in where.split("/"):
        in_bucket = where.lower().startswith(BUCKET)
        if place := _in_bucket(where) if in_bucket else _in_folder(Path(where)):
            return place
    if not places():
        raise BadInput("This server's operator has allowed no folder or bucket. Upload the data.")
    raise BadInput(
        "That place is not one that this server's operator has allowed. "
        f"Give a full path in: {', '.join(places())}."
    )


def ensure_contained(where: str) -> None:
    """Refuse links out of the allowed folders. Readers refuse `..` and absolute paths."""
    if allowed(where).startswith(BUCKET):
        return
    path = Path(where)
    if path.is_dir() or is_manifest(path):
        links = _links_under(path if path.is_dir() else path.parent, set())
    else:
        links = filter(Path.is_symlink, [path.parent / TABLE])
    for link in links:
        if not _is_open(_real(link)):
            raise BadInput(f"{link} is a link that leads out of the allowed folders. Remove it.")


def _is_shared(address: Address) -> bool:
    repository = address.repository.lower()
    names = {"*", repository, repository.partition("/")[0]}
    return any(name.lower() in names for name in settings.KEEPSET_IMPORT_HUB)


def _in_bucket(address: str) -> str | None:
    parts = _segments(address)
    if {"", "."} & set(parts) or "\\" in address:
        return None
    # Keepset's own prefix holds every project's uploads, so no allowed bucket opens it.
    own = _segments(str(store())) if settings.KEEPSET_BUCKET else None
    if own and parts[: len(own)] == own[: len(parts)]:
        return None
    prefixes = map(_segments, settings.KEEPSET_IMPORT_BUCKETS)
    is_under = any(parts[: len(prefix)] == prefix for prefix in prefixes)
    return BUCKET + "/".join(parts) if is_under else None


def _segments(address: str) -> list[str]:
    return address[len(BUCKET) :].rstrip("/").split("/")


def _in_folder(path: Path) -> str | None:
    # The spelling is checked first, so that nothing outside is so much as looked at.
    spelt = [Path(folder).absolute() for folder in settings.KEEPSET_IMPORT_FOLDERS]
    if not any(path.is_relative_to(folder) for folder in (*spelt, *map(_real, spelt))):
        return None
    return str(real) if _is_open(real := _real(path)) else None


def _is_open(real: Path) -> bool:
    """The home holds the keys and every project's uploads, so no allowed folder opens it."""
    home = _real(settings.KEEPSET_HOME)
    if real.is_relative_to(home) or home.is_relative_to(real):
        return False
    return any(real.is_relative_to(_real(folder)) for folder in settings.KEEPSET_IMPORT_FOLDERS)


def _links_under(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Each link comes before what lies behind it, so a caller can stop there."""
    seen.add(folder)
    for parent, folders, files in os.walk(folder):
        for link in filter(Path.is_symlink, (Path(parent, name) for name in (*folders, *files))):
            yield link
            if (target := _real(link)) not in seen and target.is_dir():
                yield from _links_under(target, seen)


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))
