"""What a built-in evaluator is given of an episode."""

import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings

from checks.actions import measure_afresh
from checks.queries import assessment_of
from episodes.cache import folder_of, note_use, writing_for
from episodes.digests import SourceChanged, is_unchanged
from episodes.models import Episode
from evaluators.builtin.base import Shown
from evaluators.evidence.ahead import draw, mark_of, measure_and_draw
from evaluators.evidence.cache import Cache
from evaluators.evidence.footage import Footage
from evaluators.evidence.pictures import Wanted
from jobs.connections import waiting
from jobs.cores import on_any_core
from judgments.seeing import view_from
from judgments.view import View
from rubrics.schema import Rubric


def show(episode: Episode, rubric: Rubric) -> Shown:
    note_use(episode)
    view = view_from(source := episode.source, assessment_of(episode, rubric), rubric)
    return Shown(view, Footage(source, view, _stills(episode)))


def measure_for(episode: Episode, wanted: Collection[Wanted], most_bytes: int) -> dict[str, Any]:
    """As `measure_afresh`, and draws these pictures from the same pass over the footage."""
    if not wanted:
        return measure_afresh(episode)
    try:
        with writing_for([episode]):
            return measure_afresh(
                episode, partial(measure_and_draw, wanted, _stills(episode), most_bytes)
            )
    except SourceChanged:
        shutil.rmtree(_stills(episode), ignore_errors=True)
        raise


def draw_elsewhere(episode: Episode, view: View, wanted: Collection[Wanted]) -> None:
    """Have another process draw these, if this one's threads do all the judging on the machine."""
    if not (wanted and settings.KEEPSET_PROCESSES):
        return
    folder = _stills(episode)

    def drawn(one: Wanted) -> bytes:
        on_any_core(partial(draw, [one], folder, view), episode.source)
        return b"1"

    cache, makers = Cache(folder), {mark_of(one): partial(drawn, one) for one in wanted}
    if not all(map(cache.has, makers)):
        # Or else the few connections would limit how many cores draw.
        with waiting():
            cache.fill(makers)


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
