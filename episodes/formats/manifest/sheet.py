"""`manifest.csv`: the manifest as a spreadsheet, with a row for each stream, caption or flag."""

from collections import defaultdict
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from episodes.formats.episode import Convention
from episodes.formats.files import is_video
from episodes.formats.manifest.schema import EpisodeEntry, Manifest
from episodes.formats.roles.overrides import meaning_of
from inputs.errors import BadInput
from inputs.locations import Location
from inputs.tables import Row, read_table

SYNONYMS = {"file_name": "file", "filename": "file", "path": "file", "instruction": "task"}
NUMBERS = ("fps", "start_s", "end_s", "from_s", "to_s", "time_origin")
LISTS = ("columns", "channels", "grippers", "rows")
TEXTS = (
    "file",
    "side",
    "mount",
    "depth",
    "key",
    "time",
    "time_unit",
    "of",
    *Convention.model_fields,
)
TRACK = {
    "track": "kind",
    "dimensions": "dimensions",
    "units": "units",
    "camera": "camera",
    "skeleton": "skeleton",
    "is_pose": "is_pose",
}
OWN_COLUMNS = {"episode", "stream", "role", "text", "intrinsics", *NUMBERS, *LISTS, *TEXTS, *TRACK}
COLUMN_OF_FIELD = {"name": "stream", "label": "text", "kind": "track"}


def read_sheet(path: Location) -> Manifest:
    episodes: defaultdict[str, list[Row]] = defaultdict(list)
    for row in read_table(path, required=["episode", "file"], synonyms=SYNONYMS):
        if not row["episode"]:
            raise row.error("episode is empty. Name it on every row.")
        episodes[row["episode"]].append(row)
    if not episodes:
        raise BadInput(f"{path} lists no episodes.")
    entries = [_episode(name, rows) for name, rows in episodes.items()]
    try:
        return Manifest(episodes=entries)
    except ValidationError as error:
        raise BadInput(f"{path}: {error.errors()[0]['ctx']['error']}") from error


def _episode(name: str, rows: list[Row]) -> EpisodeEntry:
    sections: defaultdict[str, list[Row]] = defaultdict(list)
    for row in rows:
        if section := _section(row):
            sections[section].append(row)
    shared = _shared(rows)
    fields = {
        "name": name,
        "task": shared.pop("task", "" if "task" in rows[0].cells else None),
        "group": shared.pop("group", ""),
        "metadata": shared,
    }
    listed = {key: [_entry(key, row) for row in members] for key, members in sections.items()}
    try:
        return EpisodeEntry.model_validate(fields | listed)
    except ValidationError as error:
        raise _explain(error.errors()[0], sections, rows[0]) from error


def _section(row: Row) -> str | None:
    role = row["role"].lower()
    if role in ("caption", "flag"):
        return f"{role}s"
    if not row["file"]:
        if any(row[column] for column in OWN_COLUMNS - {"episode"}):
            raise row.error("file is empty. Only a caption or a flag needs none.")
        return None
    return "cameras" if is_video(PurePosixPath(row["file"])) else "signals"


def _shared(rows: list[Row]) -> dict[str, str]:
    """What is said of the whole episode, on any of its rows."""
    shared: dict[str, str] = {}
    for row in rows:
        for column, cell in row.cells.items():
            if cell and column not in OWN_COLUMNS and shared.setdefault(column, cell) != cell:
                raise row.error(f"{column} is {cell!r}, but {shared[column]!r} on an earlier row.")
    return shared


def _entry(section: str, row: Row) -> dict[str, Any]:
    entry: dict[str, Any] = {column: row[column] for column in TEXTS if row[column]}
    entry |= {column: row.number(column) for column in NUMBERS if row[column]}
    entry |= {c: [item.strip() for item in row[c].split("|")] for c in LISTS if row[c]}
    if row["intrinsics"]:
        entry["intrinsics"] = _numbers(row, "intrinsics")
    if section == "captions":
        return entry | {"text": row["text"]}
    if section == "flags":
        return entry | {"label": row["text"], "stream": row["stream"] or None}
    if section == "cameras":
        return {"name": row["stream"] or "camera"} | _mounting(row) | entry
    track: dict[str, Any] = {field: row[c].lower() for c, field in TRACK.items() if row[c]}
    if row["dimensions"]:
        track["dimensions"] = row.number("dimensions")
    if row["camera"]:
        track["camera"] = row["camera"]
    name = row["stream"] or row["role"].lower()
    return entry | {"name": name, "role": row["role"] or None, "track": track or None}


def _numbers(row: Row, column: str) -> list[float | None]:
    return [
        replace(row, cells={column: item.strip()}).number(column) for item in row[column].split("|")
    ]


def _mounting(row: Row) -> dict[str, str | None]:
    if row["role"].lower() in ("", "camera", "video"):
        return {}
    if not ((meaning := meaning_of(row["role"])) and meaning.mount):
        choices = "camera, fixed, head, wrist, left-wrist or right-wrist"
        raise row.error(f"role is {row['role']!r}, but a video's role is {choices}.")
    return {"mount": meaning.mount, "side": meaning.side}


def _explain(problem: ErrorDetails, sections: dict[str, list[Row]], first: Row) -> BadInput:
    place, cause = problem["loc"], f"{problem['msg']}, not {problem['input']!r}."
    if raised := problem.get("ctx", {}).get("error"):
        place, cause = (*place, *getattr(raised, "place", ())), str(raised)
    elif problem["type"] == "extra_forbidden":
        cause = "does not apply to this kind of row."
    elif problem["type"] in ("missing", "too_short", "string_too_short"):
        cause = "is needed here."
    match place:
        case [str(section), int(index), *fields] if section in sections:
            names = [field for field in fields if isinstance(field, str)] or ["name"]
            field = names[-1] if names[0] == "track" else names[0]
            return sections[section][index].error(f"{COLUMN_OF_FIELD.get(field, field)}: {cause}")
    return first.error(f"episode: {cause}")
