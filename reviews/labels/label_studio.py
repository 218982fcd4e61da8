"""Label Studio's JSON export: tasks, each with the annotations that people made of it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from episodes.formats.files import is_recording
from inputs.errors import BadInput
from inputs.locations import Location
from inputs.tables import Row, column_name
from reviews.labels.marks import END_FRAME, START_FRAME, VIDEO, Contents, Marks, about_unmarked
from reviews.labels.words import is_verdict_word, is_yes_or_no, verdict_columns

# An upload is stored as upload/PROJECT/, eight hex digits, a hyphen and its own name.
UPLOADED = re.compile(r"(?:^|.*/)upload/(?:\d+/)?[0-9a-f]{8}-")
ABOUT_FAILURES = re.compile(r"reason|fail|issue|defect|problem|error|fault")
RATES = ("fps", "frame_rate", "framerate")
ASSUMED_RATE = (
    "Label Studio's frames are taken to be the video's own. Its player counts 24 a second unless "
    "frameRate is set; if yours did, give each task's data an fps of 24."
)


class Range(BaseModel):
    start: int
    end: int


class Value(BaseModel):
    choices: list[str] = []
    rating: int | None = None
    text: list[str] | str = []
    timelinelabels: list[str] = []
    ranges: list[Range] = []
    # A region of an audio track that plays along with the video, in seconds.
    labels: list[str] = []
    start: float | str | None = None
    end: float | str | None = None


class Result(BaseModel):
    id: str | int | None = None
    from_name: str = ""
    type: str = ""
    value: Value = Value()

    @property
    def control(self) -> str:
        return column_name(self.from_name)

    @property
    def chosen(self) -> list[str]:
        return self.value.choices if self.value.rating is None else [str(self.value.rating)]

    @property
    def is_region(self) -> bool:
        return self.type in ("timelinelabels", "labels")


class Annotation(BaseModel):
    completed_by: int | str | dict[str, Any] | None = None
    was_cancelled: bool = False
    result: list[Result] = []


class Task(BaseModel):
    data: dict[str, Any]
    annotations: list[Annotation] = Field(description="Predictions are a model's, and not read.")

    @property
    def done(self) -> list[Annotation]:
        return [one for one in self.annotations if not one.was_cancelled]


def read(path: Location, text: str) -> Contents:
    tasks = _tasks(path, text)
    results = [result for task in tasks for one in task.done for result in one.result]
    control, ignored = _verdict_control(path, results), set[str]()
    rows: list[Row] = []
    unmarked = 0
    for number, (task, name) in enumerate(zip(tasks, _names(tasks), strict=True), 1):
        data = {column_name(key): str(value) for key, value in task.data.items()}
        rate = next((data[key] for key in RATES if key in data), "")
        cells = {"episode": name, VIDEO: name, "fps": rate, "group": data.get("group", "")}
        before = len(rows)
        for one in task.done:
            who = one.completed_by
            rater = who.get("id", who.get("email")) if isinstance(who, dict) else who
            about = Row(path, number, cells | {"rater": str(rater or "")}, unit="task")
            rows += _marks(about, one.result, control, ignored).rows()
        unmarked += len(rows) == before
    assumed = [ASSUMED_RATE] if any(row[END_FRAME] and not row["fps"] for row in rows) else []
    return Contents(rows, sorted(ignored), [*about_unmarked(unmarked), *assumed])


def _tasks(path: Location, text: str) -> list[Task]:
    try:
        return TypeAdapter(list[Task]).validate_json(text if text[0] == "[" else f"[{text}]")
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise BadInput(
            f"{path} is not a whole Label Studio export ({f'{where}: ' if where else ''}"
            f"{problem['msg']}). Export it as JSON, and not as JSON-MIN."
        ) from None


def _names(tasks: Sequence[Task]) -> list[str]:
    """Each task's episode, or else its video's path under the folder that all of them share."""
    videos = [next(_videos(task), "") for task in tasks]
    folders = [posixpath.dirname(video) for video in videos if video]
    shared = posixpath.commonpath(folders) if folders else ""
    return [
        str(task.data.get("episode", video.removeprefix(shared).lstrip("/")))
        for task, video in zip(tasks, videos, strict=True)
    ]


def _videos(task: Task) -> Iterator[str]:
    for value in task.data.values():
        try:
            address = urlsplit(str(value))
        except ValueError:
            continue
        # Local storage is served as /data/local-files/?d=PATH.
        file = parse_qs(address.query).get("d", [unquote(address.path)])[0]
        if is_recording(PurePosixPath(file)):
            yield posixpath.normpath(UPLOADED.sub("", file.replace("\\", "/"))).lstrip("/")


def _verdict_control(path: Location, results: Sequence[Result]) -> str | None:
    """The control that is named as a verdict column is, or else whose choices are verdicts."""
    choices = defaultdict(set)
    for result in results:
        if result.chosen:
            choices[result.control].update(result.chosen)
    worded = [name for name, words in choices.items() if any(map(is_verdict_word, words))]
    # A control named `failure` may as well list the kinds of failure.
    plain = [name for name, words in choices.items() if any(map(is_yes_or_no, words))]
    found = verdict_columns(worded + plain) or worded or verdict_columns(choices) or list(choices)
    if len(found) > 1:
        raise BadInput(f"{path}: {found[0]} or {found[1]} could be the verdict. Name one verdict.")
    return found[0] if found else None


def _marks(about: Row, results: Sequence[Result], control: str | None, ignored: set[str]) -> Marks:
    marks = Marks(about)
    # What is said of a region has the region's id.
    details: dict[object, dict[str, str]] = {one.id: {} for one in results if one.is_region}
    details.pop(None, None)
    whole: dict[str, str] = {}
    for one in results:
        value, of = one.value, details.get(one.id, whole)
        if one.is_region:
            continue
        if one.control == control:
            marks.verdicts += [(one.control, word) for word in one.chosen]
        elif one.type == "textarea":
            lines = [value.text] if isinstance(value.text, str) else value.text
            of["note"] = "\n".join(filter(None, [of.get("note"), *lines]))
        elif one.control == "severity" and one.chosen:
            of["severity"] = one.chosen[0]
        elif ABOUT_FAILURES.search(one.control) and not any(map(is_yes_or_no, one.chosen)):
            of["reason"] = "|".join(filter(None, [of.get("reason"), *one.chosen]))
        else:
            ignored.add(one.control or one.type)
    is_judged = bool(marks.verdicts)
    for one in results:
        if one.is_region:
            _add_region(marks, one.value, details.get(one.id, {}), is_judged=is_judged)
    if whole:
        marks.failures.append(whole)
    return marks


def _add_region(marks: Marks, value: Value, details: dict[str, str], *, is_judged: bool) -> None:
    # Frames are counted from 1, and a range includes its end.
    spans = [{START_FRAME: str(max(r.start - 1, 0)), END_FRAME: str(r.end)} for r in value.ranges]
    if value.start is not None and value.end is not None:
        spans.append({"start_s": str(value.start), "end_s": str(value.end)})
    for label in value.timelinelabels + value.labels:
        if (is_verdict := is_verdict_word(label)) and not is_judged:
            marks.verdicts.append(("verdict", label))
        reason = "|".join(filter(None, ["" if is_verdict else label, details.get("reason")]))
        marks.failures += [details | span | {"reason": reason} for span in spans or [{}]]
