"""What the demo prints and writes as its week goes by."""

from pathlib import Path

import click

from accounts.models import Project
from batches.labelling.queue import count_waiting
from batches.models import Intake
from batches.states import SHELVED
from episodes import formats
from exports.decisions import write_all
from keepset.demo.material import DAYS, STDERR, Material
from keepset.demo.week import Shares, Week, own_project
from records.keys import signing_key
from reviews.labels import LabelFile
from rubrics import files

ROW = "{:10}{:>10}{:>8}{:>8}{:>9}{:>17}"


def tell(material: Material, out: Path) -> Project:
    """Play the week, print who decided each day, and write the signed decisions to `out`."""
    # Without it, decisions would wait for ever.
    signing_key()
    week = _week_of(material)
    project, days = week.project, []
    click.echo(f"\nProject {project.name}. Each day's recordings are a batch.\n")
    click.echo(ROW.format("", "Episodes", "Gates", "Panel", "Experts", "Experts' share"))
    with STDERR.status("Measuring, labelling and voting"):
        for day in week.weekdays():
            days.append(day)
            _print(_row(day))
        week.release()
        totals = week.totals()
        samples = totals.experts - sum(day.experts for day in days)
        _print(ROW.format("Release", "", "", f"{-samples:+,}", f"{samples:+,}", "").rstrip())
        _print(_row(totals))
        _print("\nThe week's release is signed. Its statement is verified below.")
        last = week.last_day()
    waiting = count_waiting(project)
    click.echo(f"\n{last.name}'s {last.episodes:,} came after the release, and are left for you.")
    click.echo(f"Waiting for an expert: {waiting:,}.")

    out.mkdir(parents=True, exist_ok=True)
    intakes = Intake.objects.filter(~SHELVED, rubric__project=project)
    write_all(intakes, project=project, folder=out)
    click.echo(f"\nWrote decisions.csv, bundle.zip and public.pem to {out}.")
    return project


def _week_of(material: Material) -> Week:
    episodes, rubric = (
        formats.open_dataset(material.dataset).episodes,
        files.load(str(material.rubric)),
    )
    daily = len(episodes) // len(DAYS)
    days = {day: episodes[n * daily : (n + 1) * daily] for n, day in enumerate(DAYS)}
    truth = LabelFile.read(material.labels, episodes)
    return Week(own_project(), rubric, days, truth)


def _row(shares: Shares) -> str:
    counts = (shares.episodes, shares.gates, shares.panel, shares.experts)
    share = shares.experts / shares.episodes
    return ROW.format(shares.name, *(f"{n:,}" for n in counts), f"{share:.0%}")


def _print(text: str) -> None:
    """On a terminal, rich has replaced `sys.stdout` to keep lines above its spinner."""
    print(text, flush=True)
