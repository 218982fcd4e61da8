import json
from pathlib import Path

import click

from keepset.cli.certify import SHARE
from rubrics.files import load


@click.command()
@click.argument("labels", type=Path, metavar="LABELS.csv")
@click.argument("verdicts", type=Path, metavar="VERDICTS.csv")
@click.option("--ceiling", **SHARE, help="On false accepts in each class. Default: 5%.")
@click.option("--drop-ceiling", **SHARE, help="On false drops. Default: 10%.")
@click.option("--risk", **SHARE, help="The chance that a bound is wrong. Default: 5%.")
@click.option("--seats", type=click.IntRange(1, 5), help="The largest panel. Default: 3.")
@click.option(
    "--batch-size",
    type=click.IntRange(1),
    default=300,
    help="How many episodes arrive together. Default: 300.",
)
@click.option("--one-class", is_flag=True, help="Put all critical classes under one ceiling.")
@click.option("--rubric", metavar="FILE_OR_TEMPLATE", help="Take the classes and terms from it.")
@click.option("--seed", default=0, help="Fixes the queue's order and the samples. Default: 0.")
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")
def command(
    labels: Path,
    verdicts: Path,
    ceiling: float | None,
    drop_ceiling: float | None,
    risk: float | None,
    seats: int | None,
    batch_size: int,
    one_class: bool,
    rubric: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Show how many labels Keepset would have spared on past data.

    LABELS.csv labels every episode, in the order of recording (episode,verdict and optionally
    reason). VERDICTS.csv has the columns episode,evaluator,verdict. Panels qualify as batches
    arrive, and a release proves the whole. A label is used only if experts would have been asked
    for it. Nothing is stored.
    """
    # SciPy takes seconds to load, and `keepset --help` imports every subcommand.
    from audits.backtest import report, runs
    from audits.backtest.experts import FileExperts
    from contests.offline.files import read_verdicts
    from contests.statistics.pools import Terms
    from reviews.labels import LabelFile

    standard = load(rubric or "default")
    file = LabelFile.read(labels, None)
    given = read_verdicts(verdicts, file)
    terms = Terms(
        classes=(),
        false_accept=ceiling or standard.ceilings.false_accept,
        false_drop=drop_ceiling or standard.ceilings.false_drop,
        delta=risk or standard.ceilings.risk,
        seats=seats or standard.seats,
        scope="pool",
    )
    audits = standard.audits
    outcome = runs.run(
        FileExperts(file, standard, infer=not rubric, one_class=one_class),
        runs.votes_on(list(file.rows), given),
        runs.Settings(terms, audits.fresh_rate, audits.release_limit, batch_size, seed),
        report.with_progress,
    )
    notes = [*given.about_absent("a failed call"), *given.notes]
    notes += file.how_read(standard if rubric else file.infer_rubric(standard))
    if as_json:
        click.echo(json.dumps(report.as_json(outcome, notes), indent=2))
    else:
        report.show(outcome, notes)
