"""What `keepset check` tells a person: the worst episodes, counts by check, then the verdict."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from checks.findings import Assessment, Finding

MOST_EPISODES = 20
MOST_FINDINGS = 6
STYLES = {"flag": "bold red", "note": "yellow"}
INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}

Episodes = Mapping[str, Assessment]


def print_report(console: Console, episodes: Episodes, about_dataset: Sequence[Finding]) -> None:
    for block in (
        *_findings("Dataset", about_dataset),
        *_worst(episodes),
        *_by_check(episodes),
        *_not_assessed(episodes),
        _verdict(episodes, about_dataset),
    ):
        console.print(block)


def _text(words: str, style: str = "") -> Text:
    """Datasets are anyone's, so their text is never markup, and control codes are spelt out."""
    shown = (ascii(c)[1:-1] if unicodedata.category(c) in INVISIBLE else c for c in words)
    return Text("".join(shown), style, overflow="fold")


def _flags(findings: Sequence[Finding]) -> int:
    return sum(finding.level == "flag" for finding in findings)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _section(title: str, body: RenderableType) -> Iterator[RenderableType]:
    yield _text(title, "bold")
    yield Padding(body, (0, 0, 1, 2), expand=False)


def _worst(episodes: Episodes) -> Iterator[RenderableType]:
    flagged = [name for name, episode in episodes.items() if _flags(episode.findings)]
    flagged.sort(key=lambda name: -_flags(episodes[name].findings))
    for name in flagged[:MOST_EPISODES]:
        yield from _findings(name, episodes[name].findings)
    if more := len(flagged[MOST_EPISODES:]):
        yield Text(f"{_count(more, 'more flagged episode')}; --json lists them all.\n")


def _findings(title: str, findings: Sequence[Finding]) -> Iterator[RenderableType]:
    table = Table.grid(padding=(0, 2))
    for finding in findings[:MOST_FINDINGS]:
        lines = [_text(finding.message), _text(f"Expected: {finding.expected}", "dim")]
        lines += [_text(place, "dim") for place in (_place(finding), finding.file) if place]
        table.add_row(Text(finding.level, STYLES[finding.level]), finding.check, _lines(lines))
    if more := len(findings[MOST_FINDINGS:]):
        table.add_row("", "", _count(more, "more finding"))
    if findings:
        yield from _section(title, table)


def _lines(lines: Sequence[Text]) -> Text:
    return Text("\n", overflow="fold").join(lines)


def _place(finding: Finding) -> str:
    when = None if finding.start_s is None else f"{finding.start_s:.2f} to {finding.end_s:.2f} s"
    return ", ".join(filter(None, (finding.stream, when)))


def _by_check(episodes: Episodes) -> Iterator[RenderableType]:
    touched: dict[tuple[str, str], dict[str, Finding]] = {}
    for name, episode in episodes.items():
        for finding in episode.findings:
            touched.setdefault((finding.level, finding.check), {}).setdefault(name, finding)
    table = Table.grid(padding=(0, 2))
    for (level, check), found in sorted(touched.items(), key=lambda x: (x[0][0], -len(x[1]))):
        name, example = next(iter(found.items()))
        lines = [_text(f"{name}: {example.message}"), _text(example.remedy, "dim")]
        count = _count(len(found), "episode")
        table.add_row(Text(level, STYLES[level]), check, count, _lines(lines))
    if touched:
        yield from _section("By check, with an example", table)


def _not_assessed(episodes: Episodes) -> Iterator[RenderableType]:
    blocked: Counter[str] = Counter()
    needless: Counter[str] = Counter()
    for episode in episodes.values():
        blocked.update(sorted({n.check for n in episode.not_assessed if n.applies}))
        needless.update(sorted({n.check for n in episode.not_assessed if not n.applies}))
    table = Table.grid(padding=(0, 2))
    for label, counts in (("could not run", blocked), ("does not apply", needless)):
        for number in sorted(set(counts.values()), reverse=True):
            checks = ", ".join(check for check in counts if counts[check] == number)
            table.add_row(label, _count(number, "episode"), checks)
    if blocked or needless:
        yield from _section("Not assessed", table)


def _verdict(episodes: Episodes, about_dataset: Sequence[Finding]) -> Text:
    flagged = sum(_flags(episode.findings) > 0 for episode in episodes.values())
    noted = sum(bool(episode.findings) for episode in episodes.values()) - flagged
    length = timedelta(seconds=round(sum(e.duration_s or 0 for e in episodes.values())))
    line = (
        f"{_count(len(episodes), 'episode')} ({length}): {flagged:,} flagged, "
        f"{noted:,} with notes only, {len(episodes) - flagged - noted:,} with no findings."
    )
    if flags := _flags(about_dataset):
        line += f" {_count(flags, 'flag')} on the dataset."
    return Text(line, "bold")
