"""How often `track_drift` flags an object that drifts, and one that is handled soundly.

DATA holds egodex. Each object is derived from a real hand, and written with a manifest.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np
from planting.cases import ATTEMPTS
from planting.fault import Draw, Planted, Planter, Unsuitable
from planting.faults.sight import drifting_object
from planting.measuring import examine
from planting.objects import SOUND, with_object, write_with_object
from planting.rigs import HELD_OUT, load
from planting.take import Floats, Take
from platformdirs import user_cache_path

FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("data", type=FOLDER)
@click.option("--cache", type=FOLDER, default=user_cache_path("keepset") / "planted")
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option("--cases", "count", type=click.IntRange(1), default=20, help="Of each kind.")
@click.option("--held-out", is_flag=True, help="Plant only in recordings that tuned no check.")
def main(data: Path, cache: Path, seed: int, count: int, held_out: bool) -> None:
    takes = load(data, HELD_OUT["egodex"] if held_out else "egodex").takes
    kinds = {"drifting_object": drifting_object} | {one.__name__: sound(one) for one in SOUND}
    for place, (kind, planter) in enumerate(kinds.items()):
        draws = [Draw(np.random.default_rng([seed, place, n]), n, takes[0]) for n in range(count)]
        copies = [copy for draw in draws if (copy := plant(planter, takes, draw))]
        flagged = [is_flagged(copy, cache) for copy in copies]
        sources = ", ".join(sorted({copy.take.name for copy in copies}))
        print(f"{kind:<16} flagged {sum(flagged):>3} of {len(copies):>3}, in {sources or 'none'}")
        for copy, flag in zip(copies, flagged, strict=True):
            if flag != (planter is drifting_object):
                print("  FALSE" if flag else "  MISS", copy.take.name, copy.interval, copy.details)


def sound(handle: Callable[[Take, Draw], Floats]) -> Planter:
    return lambda take, draw: Planted(with_object(take, handle(take, draw), draw), {})


def plant(planter: Planter, takes: list[Take], draw: Draw) -> Planted | None:
    for _ in range(ATTEMPTS):
        try:
            return planter(draw.one_of(takes), draw)
        except Unsuitable:
            continue
    return None


def is_flagged(copy: Planted, cache: Path) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        write_with_object(copy.take, Path(folder))
        [episode] = examine(Path(folder), cache).episodes.values()
    start_s, end_s = copy.interval or (0, np.inf)
    return any(
        (one.check, one.level) == ("track_drift", "flag")
        and one.start_s <= end_s
        and start_s <= one.end_s
        for one in episode.assessment.findings
    )


if __name__ == "__main__":
    main()
