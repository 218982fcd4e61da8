"""What is left of an erased episode: enough to know the recording, should it come again."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from accounts.models import Project
from episodes.models import Episode
from episodes.passes import camera_streams, has_tracks

# The task that deletes what was made from an erasure's episodes, given the id of its record.
CLEAR = "episode.erase"


def remains_of(name: str) -> dict[str, Any]:
    return {"name": name}


def keep_erased(drafts: Sequence[Episode], known: Iterable[Episode], project: Project) -> None:
    """Strip those that are about to be imported, if their recording or its footage was erased."""
    erasures = _of_footage(drafts, project)
    erasures |= {one.content: one.erasure_id for one in known if one.erasure_id}
    emptied = _of_deleted_files(drafts, project)
    for draft in drafts:
        if erasure := erasures.get(draft.content) or emptied.get((draft.root, draft.name)):
            draft.erasure_id, draft.replaced = erasure, True
            draft.description = remains_of(draft.name)


def _of_deleted_files(drafts: Sequence[Episode], project: Project) -> dict[tuple[str, str], int]:
    """By root and name, the erasure of each draft that is only what is left of an erased episode.

    A dataset's index still lists it, and the loss of its files is no fault of the recording.
    """
    left = {
        (draft.root, draft.name): digests - {None}
        for draft in drafts
        if None in (digests := {file["sha256"] for file in draft.files})
    }
    erased = project.episodes.filter(erasure__gt=0, root__in={root for root, _ in left})
    return {
        (root, name): erasure
        for root, name, files, erasure in erased.values_list("root", "name", "files", "erasure")
        if (root, name) in left and left[root, name] <= {file["sha256"] for file in files}
    }


def _of_footage(drafts: Sequence[Episode], project: Project) -> dict[str, int]:
    """By content, the erasure of each draft that has only erased cameras, whatever its signals.

    Footage that other recordings have too, such as a blank clip, tells nothing.
    """
    # By stream, since what an earlier release erased has no `footage`.
    erased = project.episodes.filter(erasure__gt=0).values_list("streams", "erasure")
    erasures = {checksum: erasure for streams, erasure in erased for _, checksum in streams}
    uses, found = Counter(draft.footage for draft in drafts), {}
    for draft in drafts if erasures else ():
        cameras = [checksum for _, checksum in camera_streams(draft.description, draft.streams)]
        if not cameras or not all(checksum in erasures for checksum in cameras):
            continue
        is_shared = uses[draft.footage] > 1 and not has_tracks(draft)
        if not (is_shared or project.episodes.filter(footage=draft.footage, erasure=None).exists()):
            found[draft.content] = erasures[cameras[0]]
    return found
