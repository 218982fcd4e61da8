"""What a built-in evaluator is given of an episode."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from episodes.cache import folder_of, note_use, writing_for
from episodes.digests import SourceChanged, is_unchanged
from episodes.models import Episode
from evaluators.builtin.base import Shown
from evaluators.evidence.footage import Footage
from judgments.queries import view_of
from rubrics.schema import Rubric


def show(episode: Episode, rubric: Rubric) -> Shown:
    note_use(episode)
    view = view_of(episode, rubric)
    return Shown(view, Footage(episode.source, view, _stills(episode)))


@contextmanager
def watching(episodes: Sequence[Episode]) -> Iterator[None]:
    """Guard a reading of footage: if a file changes, drop the cached pictures and raise."""
    try:
        with writing_for(episodes):
            yield
    finally:
        changed = [episode for episode in episodes if not is_unchanged(episode)]
        for episode in changed:
            shutil.rmtree(_stills(episode), ignore_errors=True)
        if changed:
            raise SourceChanged(f"The files of {changed[0].name} changed while they were read.")


def _stills(episode: Episode) -> Path:
    return folder_of(episode) / "evidence"
