"""Reading a file that a record names, which must lie inside the given folder."""

from enum import Enum
from pathlib import Path

from records.files import sha256_of


class Fault(Enum):
    CHANGED = "was changed"
    MISSING = "is missing"
    ADDED = "was added"
    OUTSIDE = "is outside the folder, and was not read"
    UNREADABLE = "cannot be read"


def digest_in(root: Path, name: str) -> str | Fault:
    """The SHA-256 of a file under a resolved folder, or why it has none."""
    path = root / name
    try:
        if not _holds(root, name):
            return Fault.OUTSIDE
        return sha256_of(path) if path.is_file() else Fault.MISSING
    except (OSError, ValueError, RuntimeError):
        return Fault.UNREADABLE


def _holds(root: Path, name: str) -> bool:
    """The file itself may be a link, as it is in a Hugging Face cache; its folder may not."""
    if Path(name).anchor or ".." in Path(name).parts:
        return False
    return (root / name).parent.resolve().is_relative_to(root)
