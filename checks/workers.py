"""Examining episodes on every core, so that one which crashes a decoder stops no other."""

import gc
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from checks.assess import assess
from checks.batch import Examined, examine, unexamined
from checks.fingerprints import fingerprint
from checks.measure import measure
from checks.picture import Reader
from episodes.formats import Dataset, Defect, Episode
from episodes.formats.errors import NO_MEMORY, NotRead
from episodes.formats.screening import common_faults
from episodes.formats.sharing import Sharing
from inputs.buckets import Unavailable
from jobs.machine import usable_cores
from rubrics.measuring import CheckSettings

NOT_READ = "was not read."
CRASHED = "The process that read it crashed, or was killed for lack of memory."


def examine_all(episodes: Sequence[Episode], settings: CheckSettings) -> Iterator[Examined]:
    """Examine episodes in order. After a crash the next runs alone, to see if it was the cause."""
    work = partial(_examine, settings=settings.model_copy(update={"reference": None}))
    # A forked worker would otherwise copy all our memory, page by page, by collecting it.
    gc.freeze()
    done, alone, sharing = 0, False, Sharing()
    while waiting := episodes[done : done + 1 if alone else None]:
        pool = ProcessPoolExecutor(min(usable_cores(), len(waiting)))
        try:
            for result in pool.map(work, waiting):
                done, alone = done + 1, False
                yield _shared(result, sharing)
        except BrokenProcessPool:
            if alone:
                yield unexamined(episodes[done], CRASHED)
                done += 1
            alone = not alone
        finally:
            pool.shutdown(cancel_futures=True)


def _shared(result: Examined, sharing: Sharing) -> Examined:
    """A result arrives with its own copy of every word, though most are the same in all."""
    return replace(result, **sharing.share(vars(result)))


def measure_to_store(episode: Episode, read: Reader | None = None) -> dict[str, Any]:
    """The fields of a `Measured`. Raises `NotRead` if a stream that may be sound gave no data."""
    if episode.not_read:
        raise NotRead(f"{episode.name} {NOT_READ} {episode.not_read}")
    try:
        measurements = measure(episode, read)
        if causes := measurements.not_read:
            raise NotRead(f"{episode.name} {NOT_READ} {causes[0]}")
        mark = fingerprint(measurements)
        return {
            "measurements": measurements.model_dump(mode="json"),
            "assessment": assess(measurements).model_dump(mode="json"),
            "fingerprint": mark and mark.model_dump(mode="json"),
        }
    except MemoryError as error:
        raise NotRead(f"{episode.name} {NOT_READ} {NO_MEMORY}") from error


def faults_in_common(dataset: Dataset) -> list[Defect]:
    """The faults that cover a whole dataset. It decodes, so it too runs in another process."""
    with suppress(BrokenProcessPool), ProcessPoolExecutor(1) as pool:
        faults = pool.submit(common_faults, dataset).result()
        return [fault for own in faults.values() for fault in own]
    return []


def _examine(episode: Episode, settings: CheckSettings) -> Examined:
    try:
        return examine(episode, settings)
    except Unavailable:
        raise
    except MemoryError:
        return unexamined(episode, NO_MEMORY)
    except Exception as error:
        return unexamined(episode, f"Checking it failed: {type(error).__name__}: {error}.")
