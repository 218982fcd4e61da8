"""`episodes.parquet`: a row for every episode, with its decision and what the checks found."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from django.db.models import QuerySet

from batches.assessed import assessed
from batches.models import Intake
from exports.decisions import decision_rows
from records.chunking import chunks

ROWS_AT_ONCE = 500
TEXT, NUMBER, FLAG = pa.string(), pa.float64(), pa.bool_()
TEXTS, NUMBERS = pa.list_(TEXT), pa.map_(TEXT, NUMBER)
INTERVAL = {"start_s": NUMBER, "end_s": NUMBER}


def _texts(*names: str) -> dict[str, pa.DataType]:
    return dict.fromkeys(names, TEXT)


def _records(fields: dict[str, pa.DataType]) -> pa.DataType:
    return pa.list_(pa.struct(fields))


SCHEMA = pa.schema(
    {
        **_texts("episode", "digest", "original", "batch", "batch_name", "group", "instruction"),
        **_texts("verdict", "decided_by", "ruling"),
        "reasons": TEXTS,
        "tags": TEXTS,
        "failures": _records(
            _texts("reason", "severity") | INTERVAL | _texts("artifact", "place", "note", "fix")
        ),
        "proof": TEXT,
        "record": pa.int64(),
        "findings": _records(
            _texts("check", "level", "stream")
            | INTERVAL
            | _texts("message", "expected", "remedy", "file")
            | {"value": NUMBER, "channels": TEXTS, "habit": FLAG, "covers": TEXT}
        ),
        "not_assessed": _records(_texts("check", "why") | {"applies": FLAG}),
        "events": _records({"kind": TEXT, "time_s": NUMBER, "stream": TEXT, "side": TEXT}),
        "duration_s": NUMBER,
        "camera_offsets_s": NUMBERS,
        "measurements": NUMBERS,
        "checks_version": TEXT,
    }
)


def write_table(intakes: QuerySet[Intake], destination: Path) -> None:
    with pq.ParquetWriter(destination, SCHEMA, compression="zstd") as writer:
        for chunk in chunks(decision_rows(intakes), ROWS_AT_ONCE):
            ids, decisions = zip(*chunk, strict=True)
            pairs = zip(decisions, assessed(ids), strict=True)
            rows = [decision | _about(*found) for decision, found in pairs]
            writer.write_table(pa.Table.from_pylist(rows, SCHEMA))


def _about(intake: Intake, assessment: dict[str, Any]) -> dict[str, Any]:
    return assessment | {
        "batch_name": intake.batch.name,
        "instruction": intake.episode.description.get("instruction"),
        "measurements": assessment.get("summary"),
    }
