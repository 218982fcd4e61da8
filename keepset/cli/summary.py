"""What `keepset run` prints."""

import shlex
from collections import Counter
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from batches.models import Decision, Intake
from batches.queries import Tally, tally
from inputs.text import printable
from keepset.job import Outcome
from reports.sentences import about_automation

VERDICTS = ["keep", "rework", "reject"]


def progress_bars() -> Progress:
    return Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
    )


def show(outcome: Outcome, out: Path) -> None:
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    counts = tally(outcome.intakes)
    console.print()
    title = f"Project {outcome.project.name}, rubric version {outcome.rubric.number}"
    console.print(printable(f"{title}: {counts.total:,} episodes"), style="bold")
    console.print(_table(counts))
    for line in _remarks(outcome, counts):
        console.print(printable(line))
    bundle, key = (shlex.quote(str(out / name)) for name in ("bundle.zip", "public.pem"))
    console.print(f"\nWrote decisions.csv, bundle.zip and public.pem to {out}.")
    console.print(f"Check them with: keepset verify {bundle} --key {key}")


def _table(counts: Tally) -> Table:
    table = Table("Decided by", box=box.SIMPLE, show_footer=True)
    table.columns[0].footer = "all"
    for verdict in VERDICTS:
        table.add_column(verdict.capitalize(), f"{counts.of(verdict):,}", justify="right")
    for who in Decision.By.values:
        table.add_row(who, *(f"{counts.counts[verdict, who]:,}" for verdict in VERDICTS))
    return table


def _remarks(outcome: Outcome, counts: Tally) -> list[str]:
    gated = outcome.intakes.filter(decision__decided_by=Decision.By.GATE)
    causes = Counter(c for some in gated.values_list("decision__reasons", flat=True) for c in some)
    lines = [f"The gate on {check} dropped {n:,}." for check, n in causes.most_common()]
    overruled = outcome.intakes.filter(
        gates=Intake.Gates.FAILED, decision__verdict="keep", decision__decided_by=Decision.By.IMPORT
    )
    if names := list(overruled.values_list("episode__name", flat=True)):
        lines.append(f"Labels keep {len(names):,} that fail a hard gate, such as {names[0]}.")
    lines += outcome.remarks
    for number, batch in enumerate(outcome.batches, 1):
        if len(outcome.batches) > 1:
            lines.append(f"Batch {number}, of {batch.intakes.count():,}:")
        lines += about_automation(batch)
    if pending := counts.of("pending"):
        lines.append(f"Pending: {pending:,}. Experts decide them in `keepset serve`.")
    return lines
