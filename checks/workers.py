"""Examining episodes on every core, so that one which crashes a decoder stops no other."""

import gc
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Any

from checks.assess import assess
from checks.batch import Examined, examine, unexamined
from checks.fingerprints import fingerprint
from checks.measure import measure
from episodes.formats import Episode
from inputs.buckets import Unavailable
from rubrics.measuring import CheckSettings


def examine_all(episodes: Sequence[Episode], settings: CheckSettings) -> Iterator[Examined]:
    """In order. After a crash the next episode runs alone, which shows whether it was the cause."""
    work = partial(_examine, settings=settings.model_copy(update={"reference": None}))
    # A forked worker would otherwise copy all our memory, page by page, by collecting it.
    gc.freeze()
    done, alone = 0, False
    while waiting := episodes[done : done + 1 if alone else None]:
        pool = ProcessPoolExecutor(min(os.cpu_count() or 1, len(waiting)))
        try:
            for result in pool.map(work, waiting):
                done, alone = done + 1, False
                yield result
        except BrokenProcessPool:
            if alone:
                yield unexamined(episodes[done], "its process crashed or ran out of memory")
                done += 1
            alone = not alone
        finally:
            pool.shutdown(cancel_futures=True)


def measure_to_store(episode: Episode) -> dict[str, Any]:
    measurements = measure(episode)
    mark = fingerprint(measurements)
    return {
        "measurements": measurements.model_dump(mode="json"),
        "assessment": assess(measurements).model_dump(mode="json"),
        "fingerprint": mark and mark.model_dump(mode="json"),
    }


def _examine(episode: Episode, settings: CheckSettings) -> Examined:
    try:
        return examine(episode, settings)
    except Unavailable:
        raise
    except Exception as error:
        return unexamined(episode, f"{type(error).__name__}: {error}")
