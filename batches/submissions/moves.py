"""Undoing what an import did to the project's earlier episodes, when its dataset is discarded.

An import brings each episode that it recognises to its new name and files, before anybody confirms.
"""

from collections.abc import Sequence
from copy import copy
from typing import Any

from django.db.models import Q

from accounts.models import Project
from batches.submissions.models import Submission
from batches.transitions import note_replaced
from episodes.actions import CHANGEABLE, FOLLOW, PLACE
from episodes.digests import is_unchanged
from episodes.models import Episode
from jobs.actions import enqueue
from records.chunking import chunks

# The fields that an import may change, by the episode's id as JSON writes it.
States = dict[str, dict[str, Any]]


def known_states(drafts: Sequence[Episode], project: Project) -> States:
    """The states of the stored episodes that these drafts may turn out to be."""
    states = {}
    for some in chunks(drafts):
        same_files = Q(content__in=[draft.content for draft in some])
        same_frames = Q(checksum__in=[draft.checksum for draft in some if draft.checksum])
        for known in project.episodes.filter(same_files | same_frames, erasure=None):
            states[str(known.pk)] = _state_of(known)
    return states


def overwritten(before: States, episodes: Sequence[Episode]) -> States:
    """The earlier states of those of these episodes that have changed."""
    now = {str(episode.pk): _state_of(episode) for episode in episodes}
    return {key: state for key, state in before.items() if now.get(key, state) != state}


def undo(submission: Submission) -> None:
    """Return each episode to its earlier files, if they still hold it. Call it in a transaction."""
    states = dict(submission.overwritten)
    later = submission.project.submissions.filter(pk__gt=submission.pk).order_by("pk")
    for other in later.iterator(20):
        # A later dataset has these episodes too, so they go back only if it is discarded as well.
        theirs = {key: states.pop(key) for key in map(str, other.episodes) if key in states}
        if theirs and other.state != Submission.State.SUBMITTED:
            later.filter(pk=other.pk).update(overwritten=other.overwritten | theirs)
    for some in chunks(states):
        for episode in submission.project.episodes.filter(pk__in=some, erasure=None):
            _restore(episode, states[str(episode.pk)])
    note_replaced(submission.project)


def _restore(episode: Episode, state: dict[str, Any]) -> None:
    earlier = copy(episode)
    for field, value in state.items():
        setattr(earlier, field, value)
    if earlier.replaced or is_unchanged(earlier):
        episode.former_places.get_or_create(**{field: getattr(episode, field) for field in PLACE})
        earlier.save(update_fields=state)
        enqueue(FOLLOW, [episode.pk], project=episode.project_id)


def _state_of(episode: Episode) -> dict[str, Any]:
    return {field: getattr(episode, field) for field in CHANGEABLE}
