import json
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import click
from pydantic import TypeAdapter, ValidationError

from rubrics.fields import Risk
from rubrics.files import load
from rubrics.schema import Scope


def _share(_: click.Context, __: click.Parameter, given: str | None) -> float | None:
    try:
        return None if given is None else TypeAdapter(Risk).validate_python(given)
    except ValidationError:
        raise click.BadParameter(
            f"{given!r} is not a share between 0 and 1. Write five percent as 0.05 or 5%."
        ) from None


SHARE: dict[str, Any] = {"metavar": "SHARE", "callback": _share}


@click.command()
@click.argument("gold", type=Path, metavar="GOLD.csv")
@click.argument("verdicts", type=Path, metavar="VERDICTS.csv")
@click.option(
    "--ceiling", "false_accept", **SHARE, help="On false accepts in each class. Default: 5%."
)
@click.option("--drop-ceiling", "false_drop", **SHARE, help="On false drops. Default: 10%.")
@click.option("--risk", "delta", **SHARE, help="The chance of a wrong certificate. Default: 5%.")
@click.option("--seats", type=click.IntRange(1, 5), help="The largest panel. Default: 3.")
@click.option(
    "--scope",
    type=click.Choice(get_args(Scope)),
    help="Cover this batch (pool, the default), or later sessions too (groups).",
)
@click.option("--drop-only", is_flag=True, help="Certify drops alone; experts make every Keep.")
@click.option("--one-class", is_flag=True, help="Put all critical classes under one ceiling.")
@click.option(
    "--rubric", metavar="FILE_OR_TEMPLATE", help="Take the classes, entry bars and terms from it."
)
@click.option("--seed", default=0, help="Deals gold into its two pools. Default: 0.")
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")
def command(
    gold: Path,
    verdicts: Path,
    drop_only: bool,
    one_class: bool,
    rubric: str | None,
    seed: int,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Choose and certify a panel from verdicts that you already have.

    GOLD.csv labels a random draw of episodes (episode,verdict and optionally reason,group).
    VERDICTS.csv has the columns episode,evaluator,verdict. Nothing is stored. Exits with 1 if
    nobody is certified.

    Settle the options first: trying several seeds or ceilings on one file voids the guarantee.
    """
    # SciPy takes seconds to load, and `keepset --help` imports every subcommand.
    from contests.offline import files, report, rounds
    from contests.statistics.pools import Terms
    from contests.statistics.scorecards import Bars

    standard = load(rubric or "default")
    evidence = files.read(gold, verdicts, standard, infer=not rubric, one_class=one_class)
    terms = Terms(
        classes=evidence.classes,
        false_accept=standard.ceilings.false_accept,
        false_drop=standard.ceilings.false_drop,
        delta=standard.ceilings.risk,
        seats=standard.seats,
        scope=standard.gold.scope,
    )
    terms = replace(terms, **{name: value for name, value in chosen.items() if value is not None})
    if terms.scope == "groups":
        evidence.ensure_sessions()
    outcome = rounds.hold(
        evidence.gold,
        evidence.verdicts,
        terms,
        seed=seed,
        bars=Bars(**standard.entry_bars.model_dump()),
        drop_only=drop_only,
    )
    if as_json:
        click.echo(json.dumps(report.as_json(outcome, evidence), indent=2))
    else:
        report.show(outcome, evidence)
    if not outcome.certificate:
        raise SystemExit(1)
