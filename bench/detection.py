"""How many faults, planted in copies of real recordings, the checks flag.

DATA holds lerobot-v21-cr5, lerobot-v21-g1, droid-three-cameras and hand-track. Each copy is judged
beside the untouched episodes of its rig. A hit is a flag under the right id whose interval overlaps
the planted one, and which the untouched episode lacks. Copies and camera measurements are cached,
so a change to a rule decodes nothing.
"""

from pathlib import Path

import click
from joblib import Parallel, delayed
from planting import cases, report
from planting.faults import KINDS, RIGS
from planting.measuring import Opened, examine
from planting.rigs import DERIVED, ROBOTS
from planting.scoring import judge
from platformdirs import user_cache_path

from checks.batch import Examined, compare

NEVER_PLANTED = ("lerobot-v30-cr5", "lerobot-v30-droid-irregular")
FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--cache", type=FOLDER, default=user_cache_path("keepset") / "planted")
@click.option("--kind", "kinds", type=click.Choice([*KINDS]), multiple=True, help="Only these.")
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option("--cases", "count", type=click.IntRange(0), default=10, help="Of each kind.")
@click.option("--untouched", is_flag=True, help="List every flag on the untouched episodes.")
@click.option("--jobs", type=click.IntRange(1), default=1, help="Processes.")
def main(
    data: Path,
    cache: Path,
    kinds: tuple[str, ...],
    seed: int,
    count: int,
    untouched: bool,
    jobs: int,
) -> None:
    chosen = [kind for kind in KINDS if kind in kinds or not kinds]
    needed = {rig for kind in chosen for rig in RIGS[KINDS[kind]][:count]}
    names = [
        name for name in (*ROBOTS, "hand", *DERIVED, *NEVER_PLANTED) if untouched or name in needed
    ]
    parallel = Parallel(n_jobs=jobs)
    batches = parallel(delayed(examine_rig)(data, cache, name) for name in names)
    rigs = dict(zip(names, batches, strict=True))
    before = {
        name: dict(zip(rig, compare([*rig.values()]), strict=True)) for name, rig in rigs.items()
    }
    copies = parallel(
        delayed(examine_case)(data, cache, seed, kind, number)
        for kind in chosen
        for number in range(count)
    )
    results = [
        judge(case, copy, rigs[case.rig], before[case.rig][case.source]) for case, copy in copies
    ]

    report.print_provoked(results)
    report.print_misses(results)
    if untouched:
        report.print_untouched(before)
    report.print_lags(results)
    if results:
        report.print_table(results)


def examine_rig(data: Path, cache: Path, name: str) -> dict[str, Examined]:
    folders = [data / name] if name in NEVER_PLANTED else cases.untouched(data, cache, name)
    return {key: each for f in folders for key, each in examine(f, cache).episodes.items()}


def examine_case(
    data: Path, cache: Path, seed: int, kind: str, number: int
) -> tuple[cases.Case, Opened]:
    case = cases.plant(data, cache, seed, kind, number)
    return case, examine(case.folder, cache)


if __name__ == "__main__":
    main()
