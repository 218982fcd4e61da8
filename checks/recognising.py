"""Recognising a recording by what was measured of it, where no checksum can tell."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from accounts.models import Project
from checks.fingerprints import Fingerprint, fingerprint, same
from checks.measure import measure
from checks.measurements import Measurements
from checks.models import Measured
from episodes import formats
from episodes.drafts import content_of
from episodes.models import Episode


def recognise_unsummed(drafts: Iterable[Episode], project: Project) -> Iterator[Episode]:
    """Pass the drafts on, giving their checksums to the stored episodes that they are.

    An episode that was stored without checksums, in files that have been rewritten since, is the
    draft that has its name or one of its files, and measures the same to the last digit.
    """
    unsummed = project.episodes.filter(checksum="", erasure=None, measured__isnull=False)
    candidates, intact = defaultdict(set), set()
    for pk, name, files in unsummed.values_list("pk", "name", "files").iterator():
        intact.add(content_of(files, name))
        for clue in _clues(name, files):
            candidates[clue].add(pk)
    for draft in drafts:
        ids = {pk for clue in _clues(draft.name, draft.files) for pk in candidates.get(clue, ())}
        if ids and draft.checksum and draft.content not in intact:
            with suppress(formats.NotRead):
                _recognise(draft, Measured.objects.filter(episode__in=ids, episode__checksum=""))
        yield draft


def resembles(sources: Sequence[formats.Episode], project: Project) -> bool | None:
    """Whether the project has one of these recordings, however encoded. None if nothing tells."""
    stored = Measured.objects.filter(episode__project=project).values_list("fingerprint", flat=True)
    known = [Fingerprint.model_validate(one) for one in stored if one]
    marks: list[Fingerprint] = []
    for source in sources if known else ():
        with suppress(formats.NotRead):
            marks += filter(None, [fingerprint(measure(source))])
    return any(same(mark, one) for mark in marks for one in known) if marks else None


def _clues(name: str, files: list[dict[str, object]]) -> set[object]:
    own = (file["sha256"] for file in files if not (file["frames"] or file["rows"]))
    return {name, *own} - {None}


def _recognise(draft: Episode, candidates: Iterable[Measured]) -> None:
    now = None
    for one in candidates:
        then = Measurements.model_validate(one.measurements)
        if then.length == draft.description["length"]:
            now = now or measure(draft.source)
            if _measure_alike(then, now):
                found = {"streams": draft.streams, "checksum": draft.checksum}
                Episode.objects.filter(pk=one.episode_id).update(**found)


def _measure_alike(a: Measurements, b: Measurements) -> bool:
    ours, theirs = _numbers(a), _numbers(b)
    return (
        all(stream.failure.missing for stream in (*a.streams, *b.streams) if stream.failure)
        and any(map(np.size, ours.values()))
        and ours.keys() == theirs.keys()
        and all(np.array_equal(ours[key], theirs[key], equal_nan=True) for key in ours)
    )


def _numbers(measurements: Measurements) -> dict[tuple[str, str], ArrayLike]:
    found: dict[tuple[str, str], ArrayLike] = {}
    for camera in measurements.cameras:
        found[camera.name, "light"] = camera.region_light
        found[camera.name, "change"] = camera.region_change
    for log in measurements.logs:
        found |= {(log.name, trace.name): trace.values for trace in log.traces}
    return found
