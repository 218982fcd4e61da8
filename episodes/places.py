"""From what a person names, a path or an s3:// address, to its episodes."""

from episodes import formats
from episodes.formats.folders import Choice
from episodes.formats.screening import screened
from episodes.store import store
from inputs.locations import locate


def open_place(where: str, choice: Choice | None = None) -> formats.Dataset:
    """Raises `BadInput` for what cannot be used, and `Unavailable` if a bucket gives no answer."""
    return screened(
        formats.open_dataset(locate(where), unpack_into=store() / "archives", choice=choice)
    )
