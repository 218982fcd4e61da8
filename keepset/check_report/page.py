"""One self-contained HTML page: no script, and nothing fetched."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from checks.findings import Finding
from jobs.machine import usable_cores
from keepset.check_report import Entry, Report
from keepset.check_report.stills import stills

HERE = Path(__file__).parent
MOST_PICTURED = 500


def write_page(report: Report, path: Path) -> None:
    candidates = [*_in_pictures(report, "flag"), *_in_pictures(report, "note")]
    pictured = candidates[:MOST_PICTURED]
    with ThreadPoolExecutor(usable_cores()) as pool:
        found = [
            pool.submit(stills, entry.episode, finding, entry.assessment.duration_s or 0)
            for entry, finding in pictured
        ]
    folders = FileSystemLoader([HERE, HERE.parent.parent / "web/static/web"])
    templates = Environment(
        loader=folders,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").stream(
        report=report,
        stills={
            (e.rank, f): frames.result() for (e, f), frames in zip(pictured, found, strict=True)
        },
        unpictured=len(candidates) - len(pictured),
    )
    page.dump(str(path), encoding="utf-8", errors="replace")


def _in_pictures(report: Report, level: str) -> Iterator[tuple[Entry, Finding]]:
    for entry in report.worst_first:
        for finding in entry.own:
            if finding.level == level and finding.stream in entry.assessment.playable:
                yield entry, finding
