"""What a customer takes away: the decisions, their signed records, and the key to check them by."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from django.db.models import Q, QuerySet

from accounts.models import Project
from audits.queries import records_about
from audits.voids import settle_voids
from batches.facts import Facts
from batches.failures import failures_of
from batches.models import Decision, Intake
from judgments.models import RULINGS
from records.bundles import write_bundle
from records.chunking import chunks
from records.models import Record

COLUMNS = [
    *("episode", "verdict", "decided_by", "reasons", "tags", "group", "record", "ruling"),
    *("batch", "digest", "proof"),
]


def csv_text(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """The rows as CSV, in chunks, with no cell that a spreadsheet would run."""
    for some in chunks(rows):
        text = io.StringIO(newline="")
        csv.writer(text).writerows(map(_as_text, row) for row in some)
        yield text.getvalue()


def decisions_csv(intakes: QuerySet[Intake]) -> Iterator[str]:
    return csv_text(chain([COLUMNS], _rows(intakes)))


def decisions_jsonl(intakes: QuerySet[Intake]) -> Iterator[str]:
    """What the table says, and each failure with its interval."""
    return (json.dumps(row) + "\n" for _, row in decision_rows(intakes))


def decision_rows(intakes: QuerySet[Intake]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each intake's id and its decision. A pending one shows nothing of its votes."""
    names = {
        "episode": "episode__name",
        "digest": "episode__digest",
        "original": "episode__original__digest",
        "batch": "batch__public_id",
        "group": "episode__group",
        "verdict": "decision__verdict",
        "decided_by": "decision__decided_by",
        "ruling": "decision__judgment__source",
        "reasons": "decision__reasons",
        "tags": "decision__tags",
        "record": "decision__record__index",
        "proof": "summary__proof",
    }
    rows = intakes.order_by("episode__name", "pk").values_list(
        "pk", "summary__reasons", *names.values()
    )
    for chunk in chunks(rows.iterator()):
        # Failures are dear to find, and the summary tells which episodes have none.
        failing = Intake.objects.filter(pk__in=[row[0] for row in chunk if row[1] != ""])
        failing = failing.exclude(decision=None).select_related("episode", "decision__judgment")
        failures = {
            intake.pk: failures_of(Facts(intake))
            for intake in failing.prefetch_related("rubric", "panel")
        }
        for pk, _, *cells in chunk:
            row = dict(zip(names, cells, strict=True))
            row |= {
                "batch": str(row["batch"]),
                "verdict": row["verdict"] or "pending",
                "ruling": row["ruling"] if row["ruling"] in RULINGS else None,
                "proof": row["proof"] or None,
                "reasons": row["reasons"] or [],
                "tags": row["tags"] or [],
                "failures": [one.model_dump() for one in failures.get(pk, ()) if row["verdict"]],
            }
            yield pk, row


def write_records(intakes: QuerySet[Intake], *, project: Project, destination: Path) -> bytes:
    """Returns the public key that signed the bundle."""
    settle_voids(project.pk)
    records = records_of(intakes, project)
    return write_bundle(project=project, records=records, destination=destination)


def records_of(intakes: QuerySet[Intake], project: Project) -> QuerySet[Record]:
    decisions = Decision.objects.filter(intake__in=intakes)
    rubrics = project.rubrics.filter(pk__in=intakes.values("rubric")).values("record")
    return Record.objects.filter(
        Q(pk__in=decisions.values("record"))
        | Q(pk__in=decisions.exclude(recall=None).values("recall"))
        | Q(pk__in=rubrics)
        | Q(pk__in=records_about(intakes))
    )


def write_all(intakes: QuerySet[Intake], *, project: Project, folder: Path) -> None:
    settle_voids(project.pk)
    # The table is read first, so that the bundle holds every record that it names.
    draft = folder / ".decisions.csv.new"
    with draft.open("w", newline="", encoding="utf-8") as file:
        file.writelines(decisions_csv(intakes))
    key = write_records(intakes, project=project, destination=folder / "bundle.zip")
    (folder / "public.pem").write_bytes(key)
    draft.replace(folder / "decisions.csv")


def _rows(intakes: QuerySet[Intake]) -> Iterator[list[object]]:
    fields = ["verdict", "decided_by", "reasons", "tags", "record__index", "judgment__source"]
    rows = intakes.order_by("episode__name", "pk").values_list(
        *("episode__name", "episode__group", *(f"decision__{field}" for field in fields)),
        *("batch__name", "episode__digest", "summary__proof"),
    )
    for name, group, verdict, by, reasons, tags, index, source, *last in rows.iterator():
        lists = ["|".join(names or ()) for names in (reasons, tags)]
        ruling = source if source in RULINGS else ""
        yield [name, verdict or "pending", by, *lists, group, index, ruling, *last]


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell)
    return f"'{cell}" if is_formula else cell
