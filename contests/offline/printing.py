"""Reports for a terminal or a file, in which names that users wrote stay text."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from inputs.text import printable

FILE_WIDTH = 1000


class Printer(Console):
    def __init__(self) -> None:
        super().__init__(markup=False, highlight=False, emoji=False)
        if not self.is_terminal:
            self.width = FILE_WIDTH

    def section(self, title: str, *parts: str | Table) -> None:
        self.print(printable(title), style="bold")
        for part in parts:
            self.print(printable(part) if isinstance(part, str) else part)
        if not (parts and isinstance(parts[-1], Table)):
            self.print()


def table_of(first: str, figures: Sequence[str]) -> Table:
    table = Table(box=box.SIMPLE, pad_edge=False, collapse_padding=True)
    table.add_column(first, overflow="fold")
    for heading in figures:
        table.add_column(printable(heading), justify="right", overflow="fold")
    return table


def percent(share: float) -> str:
    return f"{share * 100:g}%"
