"""How many faults, planted in copies of real recordings, the checks flag.

DATA holds lerobot-v21-cr5, lerobot-v21-g1, droid-three-cameras, hand-track and egodex. Each copy
is judged beside the untouched episodes of its rig. A hit is a flag under the right id whose
interval overlaps the planted one, and which the untouched episode lacks. Copies and camera
measurements are cached, so a change to a rule decodes nothing.
"""

from pathlib import Path

import click
from joblib import Parallel, delayed
from planting import cases, report
from planting.fault import Unsuitable
from planting.faults import KINDS, RIGS
from planting.measuring import Opened, examine
from planting.rigs import HELD_OUT
from planting.scoring import judge
from platformdirs import user_cache_path

from checks.batch import Examined, compare

FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--cache", type=FOLDER, default=user_cache_path("keepset") / "planted")
@click.option("--kind", "kinds", type=click.Choice([*KINDS]), multiple=True, help="Only these.")
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option("--cases", "count", type=click.IntRange(0), default=10, help="Of each kind.")
@click.option("--held-out", is_flag=True, help="Plant only in recordings that tuned no check.")
@click.option("--jobs", type=click.IntRange(1), default=1, help="Processes.")
def main(
    data: Path,
    cache: Path,
    kinds: tuple[str, ...],
    seed: int,
    count: int,
    held_out: bool,
    jobs: int,
) -> None:
    chosen = {kind: RIGS[KINDS[kind]] for kind in KINDS if kind in kinds or not kinds}
    if held_out:
        chosen = {
            kind: stand_ins
            for kind, rigs in chosen.items()
            if (stand_ins := tuple(HELD_OUT[rig] for rig in rigs if rig in HELD_OUT))
        }
    names = sorted({rig for rigs in chosen.values() for rig in rigs[:count]})
    parallel = Parallel(n_jobs=jobs)
    batches = parallel(delayed(examine_rig)(data, cache, name) for name in names)
    rigs = dict(zip(names, batches, strict=True))
    before = {
        name: dict(zip(rig, compare([*rig.values()]), strict=True)) for name, rig in rigs.items()
    }
    copies = parallel(
        delayed(examine_case)(data, cache, seed, kind, number, rigs_of_kind)
        for kind, rigs_of_kind in chosen.items()
        for number in range(count)
    )
    results = [
        judge(case, copy, rigs[case.rig], before[case.rig][case.source])
        for case, copy in filter(None, copies)
    ]

    report.print_provoked(results)
    report.print_misses(results)
    report.print_lags(results)
    if results:
        report.print_table(results)


def examine_rig(data: Path, cache: Path, name: str) -> dict[str, Examined]:
    found = {}
    for folder in cases.untouched(data, cache, name):
        episodes = examine(folder, cache).episodes
        # A copy of one take lies in a folder of its name.
        found |= episodes if len(episodes) > 1 else {folder.name: next(iter(episodes.values()))}
    return found


def examine_case(
    data: Path, cache: Path, seed: int, kind: str, number: int, rigs: tuple[str, ...]
) -> tuple[cases.Case, Opened] | None:
    try:
        case = cases.plant(data, cache, seed, kind, number, rigs)
    except Unsuitable as error:
        print(f"NOT PLANTED {error}")
        return None
    return case, examine(case.folder, cache)


if __name__ == "__main__":
    main()
