"""The work list as files."""

from collections.abc import Iterable, Iterator

from exports.decisions import csv_text
from web.rework.items import WorkItem

FAILURE = ["reason", "severity", "stage", "start_s", "end_s", "artifact", "place", "note", "fix"]
OUTCOME = ["proposed", "redone_as", "fared", "error", "deleting"]
COLUMNS = ["episode", "digest", "status", *FAILURE, *OUTCOME]


def as_csv(items: Iterable[WorkItem]) -> Iterator[str]:
    return csv_text(_rows(items))


def _rows(items: Iterable[WorkItem]) -> Iterator[Iterable[object]]:
    """A row for each failure, or one for an episode with none."""
    yield COLUMNS
    for item in items:
        outcome = [
            "|".join(map(str, item.proposed)),
            "|".join(one.episode for one in item.redone),
            "|".join(one.verdict for one in item.redone),
            item.error,
            "|".join(map(str, item.deleting)),
        ]
        for failure in [dict(failure) for failure in item.failures] or [{}]:
            failure["note"] = failure.get("note") or item.note
            cells = map(failure.get, FAILURE)
            yield [item.episode, item.digest, item.status, *cells, *outcome]


def as_jsonl(items: Iterable[WorkItem]) -> Iterator[str]:
    return (f"{item.model_dump_json()}\n" for item in items)


FORMATS = {"csv": (as_csv, "text/csv"), "jsonl": (as_jsonl, "application/jsonl")}
