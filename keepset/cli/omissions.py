"""What a command says of the files that it left out, and of the work that it could not do."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from checks.workers import NOT_READ
from episodes.formats import Defect
from episodes.formats.screening import told
from inputs.text import printable

if TYPE_CHECKING:
    from keepset.waiting import Stopped

MOST_NAMED = 10


def tell_omissions(
    defects: Sequence[Defect], left_out: Sequence[Defect], holds: Sequence[str]
) -> bool:
    """Print them, and return whether anything that may need a decision has none for it."""
    unread = [hold for hold in holds if NOT_READ in hold]
    _list("About the dataset", [told(defect) for defect in defects if defect not in left_out])
    _list("Left out", list(map(told, left_out)))
    _list("Not read, so not decided", unread)
    # One cap gives many messages, which differ in their amounts.
    if other := next((hold for hold in holds if NOT_READ not in hold), None):
        click.echo(f"Stopped early. {printable(other)}", err=True)
    if holds or left_out:
        click.echo("Nothing is lost. Once that is seen to, run this again to go on.", err=True)
    return bool(holds or left_out)


def tell_stopped(stopped: "Stopped") -> None:
    tell_omissions((), (), stopped.holds)
    if stopped.errors:
        click.echo(about_failures(stopped.errors), err=True)


def fail_if_stopped(stopped: "Stopped") -> None:
    tell_stopped(stopped)
    if stopped.holds or stopped.errors:
        raise SystemExit(1)


def about_failures(errors: Sequence[str]) -> str:
    said = "Some work failed, and its episodes are pending. Run this again to retry it."
    return "\n".join([said, *errors[:5]])


def _list(title: str, lines: Sequence[str]) -> None:
    if lines:
        click.echo(f"\n{title} ({len(lines):,}):", err=True)
    for line in lines[:MOST_NAMED]:
        click.echo(f"  {printable(line)}", err=True)
    if more := len(lines[MOST_NAMED:]):
        click.echo(f"  And {more:,} more, which `keepset check --json` lists.", err=True)
