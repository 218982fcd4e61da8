"""What is left of an erased episode: enough to know the recording, should it come again."""

from collections.abc import Iterable
from typing import Any

from episodes.models import Episode

# The task that deletes what was made from an erasure's episodes, given the id of its record.
CLEAR = "episode.erase"


def remains_of(name: str) -> dict[str, Any]:
    return {"name": name}


def keep_erased(drafts: Iterable[Episode], known: Iterable[Episode]) -> None:
    """Strip those that are about to be imported, if their recording was erased under any name."""
    erasures = {one.content: one.erasure_id for one in known if one.erasure_id}
    for draft in drafts:
        if erasure := erasures.get(draft.content):
            draft.erasure_id, draft.replaced = erasure, True
            draft.description = remains_of(draft.name)
