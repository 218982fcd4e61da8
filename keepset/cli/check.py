import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click
from joblib import Parallel, cpu_count, delayed
from rich.console import Console
from rich.progress import track

from checks.assess import assess
from checks.findings import Assessment, Finding
from checks.measure import measure
from episodes.formats import Episode, open_dataset
from keepset.cli.check_report import print_report


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print every finding as JSON.")
def command(path: Path, as_json: bool) -> None:
    """Measure the episodes under PATH and report what is wrong with them.

    PATH is a LeRobot dataset, a video, or a folder of either. Nothing is stored.
    Exits with 1 if anything is flagged.
    """
    dataset = open_dataset(path)
    about_dataset = [Finding.of(defect) for defect in dataset.defects]
    names = (episode.name for episode in dataset.episodes)
    episodes = dict(zip(names, _assessments(dataset.episodes), strict=True))
    if as_json:
        click.echo(json.dumps(_as_json(episodes, about_dataset), indent=2))
    else:
        print_report(Console(), episodes, about_dataset)
    findings = [*about_dataset, *(f for episode in episodes.values() for f in episode.findings)]
    if any(finding.level == "flag" for finding in findings):
        raise SystemExit(1)


def _assessments(episodes: Sequence[Episode]) -> Iterator[Assessment]:
    pool = Parallel(n_jobs=min(cpu_count(), len(episodes)), return_as="generator")
    measured = pool(delayed(measure)(episode) for episode in episodes)
    stderr = Console(stderr=True)
    if stderr.is_terminal:
        measured = track(measured, "Measuring", len(episodes), console=stderr, transient=True)
    else:
        measured = _logged(measured, len(episodes))
    return map(assess, measured)


def _logged(items: Iterator[Any], total: int) -> Iterator[Any]:
    """Progress for a log file: a line at each tenth."""
    for done, item in enumerate(items, start=1):
        if done * 10 // total > (done - 1) * 10 // total:
            click.echo(f"Measured {done:,} of {total:,}", err=True)
        yield item


def _as_json(episodes: dict[str, Assessment], about_dataset: list[Finding]) -> dict[str, Any]:
    return {
        "episodes": [
            {"episode": name, **assessment.model_dump(mode="json")}
            for name, assessment in episodes.items()
        ],
        "findings": [finding.model_dump(mode="json") for finding in about_dataset],
    }
