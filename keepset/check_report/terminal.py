"""The whole dataset, the worst episodes, counts by check, what was not assessed, the verdict."""

from collections.abc import Iterator, Sequence

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from checks.findings import Finding
from inputs.text import printable
from keepset.check_report import Report
from keepset.cli.wording import counted

MOST_EPISODES = 10
MOST_FINDINGS = 4
MOST_ROWS = 12
STYLES = {"flag": "bold red", "note": "yellow"}

Row = Sequence[str | Text]


def print_report(console: Console, report: Report) -> None:
    streams = [(_text(name), _text(role)) for name, role in report.streams()]
    unread = [(_text(entry.episode.name), _text(entry.not_read)) for entry in report.not_read]
    for block in (
        *_section("The whole dataset", [_row(f, f.remedy) for f in report.findings], MOST_ROWS),
        *_section("Streams, as inferred (--stream NAME=ROLE overrides)", streams, MOST_ROWS),
        *_worst(report),
        *_section("By check, with the worst example", list(_by_check(report))),
        *_section("Not assessed", list(_not_assessed(report)), MOST_ROWS),
        *_section("Not read, though they may be sound", unread, MOST_ROWS),
        _verdict(report),
    ):
        console.print(block)


def _text(words: str, style: str = "") -> Text:
    """Datasets are anyone's, so their text is never markup, and control codes are spelt out."""
    return Text(printable(words), style, overflow="fold")


def _lines(first: str, *others: str | None) -> Text:
    lines = [_text(first), *(_text(line, "dim") for line in others if line)]
    return Text("\n", overflow="fold").join(lines)


def _section(title: str, rows: Sequence[Row], most: int | None = None) -> Iterator[RenderableType]:
    table = Table.grid(padding=(0, 2))
    for row in rows[:most]:
        table.add_row(*row)
    if most and rows[most:]:
        table.add_row(f"{len(rows[most:]):,} more")
    if rows:
        yield _text(title, "bold")
        yield Padding(table, (0, 0, 1, 2), expand=False)


def _worst(report: Report) -> Iterator[RenderableType]:
    flagged = [entry for entry in report.worst_first if entry.own_flags]
    for entry in flagged[:MOST_EPISODES]:
        rows = [_row(finding) for finding in entry.own_flags]
        yield from _section(f"{entry.rank}. {entry.episode.name}", rows, MOST_FINDINGS)
    if more := len(flagged[MOST_EPISODES:]):
        yield Text(f"{counted(more, 'more flagged episode')}; --html and --json list them all.\n")


def _row(finding: Finding, *more: str) -> Row:
    details = _place(finding), f"Expected: {finding.expected}", *more, finding.file
    level = Text(finding.level, STYLES[finding.level])
    return level, finding.check, _lines(finding.message, *details)


def _place(finding: Finding) -> str:
    when = None if finding.start_s is None else f"{finding.start_s:.2f} to {finding.end_s:.2f} s"
    return ", ".join(filter(None, (finding.stream, when)))


def _by_check(report: Report) -> Iterator[Row]:
    for tally in report.by_check():
        example = f"{tally.entries[0].episode.name}: {tally.example.message}"
        yield (
            Text(tally.level, STYLES[tally.level]),
            tally.check,
            counted(len(tally.entries), "episode"),
            _lines(example, tally.example.remedy),
        )


def _not_assessed(report: Report) -> Iterator[Row]:
    needless: dict[int, list[str]] = {}
    for applies, count, checks, why in report.not_assessed():
        if applies:
            yield "could not run", counted(count, "episode"), _lines(", ".join(checks), why)
        else:
            needless.setdefault(count, []).extend(checks)
    for count, checks in needless.items():
        yield "does not apply", counted(count, "episode"), ", ".join(dict.fromkeys(checks))


def _verdict(report: Report) -> Text:
    line = (
        f"{counted(len(report.entries), 'episode')} ({report.length}): "
        f"{len(report.flagged):,} flagged, {report.noted:,} with notes only, "
        f"{report.clean:,} with no findings" + (" of their own." if report.findings else ".")
    )
    if report.not_read:
        line += f" {len(report.not_read):,} not read."
    if report.dataset_flags:
        line += f" {counted(report.dataset_flags, 'flag')} on the dataset."
    if report.ruinous:
        line = f"Nearly every episode is ruined by {' and '.join(report.ruinous)}. {line}"
    return Text(line, "bold")
