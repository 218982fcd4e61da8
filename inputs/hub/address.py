"""How a person names a dataset on the Hub."""

import os
import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

from inputs.errors import BadInput

SCHEME = "hf://"
DATASETS = f"{SCHEME}datasets/"
_WORD = r"(?![^/@]*(?:--|\.\.))\w(?:[\w.-]{0,94}\w)?"
_REPOSITORY = rf"(?P<repository>{_WORD}/{_WORD})"
# As in the Hub's own addresses, only these two kinds of revision hold a slash that is not escaped.
_REVISION = r"(?:@(?P<revision>refs/pr/\d+|refs/convert/[\w.-]+|[^/]+))?"
SHORT = re.compile(_REPOSITORY + _REVISION, re.ASCII)
FULL = re.compile(rf"(?i:{DATASETS}){_REPOSITORY}{_REVISION}(?:/(?P<folder>.*))?", re.ASCII)
LONGEST = 1000
COMMIT_SHOWN = 12


@dataclass(frozen=True)
class Address:
    repository: str
    # A branch, a tag or a commit. Empty means the default branch.
    revision: str = ""
    # A folder or a file in the repository. Empty means all of it.
    folder: str = ""
    # It was written as `owner/name`, and so may be a mistyped path.
    is_short: bool = False

    def __str__(self) -> str:
        revision = self.revision and f"@{quote(self.revision, safe='')}"
        return f"{DATASETS}{self.repository}{revision}/{self.folder}".rstrip("/")

    @property
    def title(self) -> str:
        """What it is called at every revision."""
        return f"{self.repository}/{self.folder}".rstrip("/")


def parse(typed: str) -> Address | None:
    """The address, or None for any other kind of place. It looks at no disk."""
    is_full = typed.lower().startswith(SCHEME)
    if found := (FULL if is_full else SHORT).fullmatch(typed):
        revision = unquote(found["revision"] or "")
        folder = (found.groupdict().get("folder") or "").rstrip("/")
        is_plain = all(is_inside(one) and one.isprintable() for one in (revision, folder) if one)
        if is_plain and len(typed) <= LONGEST:
            return Address(found["repository"], revision, folder, is_short=not is_full)
    if is_full:
        # It is not repeated, in case a token was written into it.
        raise BadInput(f"An address on the Hub is like {DATASETS}owner/name[@revision][/folder].")
    return None


def meant(typed: str) -> Address | None:
    """As `parse`, for a command line, where a path that exists always wins."""
    return None if os.path.lexists(typed) else parse(typed)


def is_inside(path: str) -> bool:
    """Whether the path stays in the folder that it is joined to, on this system."""
    forbidden = "\0\\:" if os.name == "nt" else "\0"
    return {"", ".", ".."}.isdisjoint(path.split("/")) and set(forbidden).isdisjoint(path)


def with_commit(name: str, commit: str) -> str:
    """A batch's name, which says what it was read at."""
    return f"{name}@{commit[:COMMIT_SHOWN]}"
