"""One self-contained HTML page: no script, and nothing fetched."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from joblib import Parallel, delayed

from checks.findings import Finding
from keepset.check_report import Entry, Report
from keepset.check_report.stills import stills

HERE = Path(__file__).parent
MOST_PICTURED = 500


def write_page(report: Report, path: Path) -> None:
    candidates = [*_in_pictures(report, "flag"), *_in_pictures(report, "note")]
    pictured = list(islice(candidates, MOST_PICTURED))
    found = Parallel(n_jobs=-1, prefer="threads")(
        delayed(stills)(entry.episode, finding, entry.assessment.duration_s or 0)
        for entry, finding in pictured
    )
    folders = FileSystemLoader([HERE, HERE.parent / "static/keepset"])
    templates = Environment(
        loader=folders,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").stream(
        report=report,
        stills={(e.rank, f): frames for (e, f), frames in zip(pictured, found, strict=True)},
        unpictured=len(candidates) - len(pictured),
    )
    page.dump(str(path), encoding="utf-8", errors="replace")


def _in_pictures(report: Report, level: str) -> Iterator[tuple[Entry, Finding]]:
    for entry in report.worst_first:
        for finding in entry.assessment.findings:
            if finding.level == level and finding.stream in entry.assessment.playable:
                yield entry, finding
