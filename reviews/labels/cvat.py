"""CVAT's own XML, "for video" or "for images", of a task or a project. A task is an episode."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from inputs.errors import BadInput
from inputs.locations import Location
from inputs.tables import Row, column_name
from reviews.labels.marks import END_FRAME, START_FRAME, VIDEO, Contents, Marks, about_unmarked
from reviews.labels.words import HEADINGS, is_verdict_word, is_yes_or_no, verdict_columns

DETAILS = {"reason": "reason", "severity": "severity", "note": "note", "comment": "note"}


@dataclass
class _Task:
    marks: Marks
    # A project numbers the frames of each subset's tasks straight through.
    offset: int
    step: int
    frames: dict[tuple[tuple[str, str], ...], set[int]] = field(
        default_factory=lambda: defaultdict(set)
    )

    def add(self, label: str, shape: Element, frame: int) -> set[str]:
        """Take in one frame's tag or shape. Returns the names of the attributes not read."""
        given = {column_name(a.get("name", "")): a.text or "" for a in shape.findall("attribute")}
        heading = column_name(label)
        asked = verdict_columns(given)
        if not asked and heading in HEADINGS:
            # The label asks the question, and its attribute answers it.
            asked = [k for k, v in given.items() if k not in DETAILS and _answers(heading, v)]
            verdicts = [(heading, given[name]) for name in asked]
        else:
            verdicts = [(name, given[name]) for name in asked]
        if not verdicts and is_verdict_word(label):
            verdicts = [("verdict", label)]
        self.marks.verdicts += verdicts
        failure = {DETAILS[name]: text for name, text in given.items() if name in DETAILS and text}
        if heading not in HEADINGS and not is_verdict_word(label):
            # A tag that carries the verdict may be called anything, such as `episode`.
            failure = failure if verdicts and shape.tag == "tag" else {"reason": label} | failure
        if failure and verdicts and shape.tag == "tag":
            self.marks.failures.append(failure)
        elif failure or not verdicts:
            self.frames[tuple((failure or {"reason": label}).items())].add(frame - self.offset)
        return given.keys() - DETAILS.keys() - set(asked)

    def rows(self) -> list[Row]:
        for failure, frames in self.frames.items():
            starts = sorted(one for one in frames if one - self.step not in frames)
            lasts = sorted(one for one in frames if one + self.step not in frames)
            self.marks.failures += [
                dict(failure) | {START_FRAME: str(start), END_FRAME: str(last + 1)}
                for start, last in zip(starts, lasts, strict=True)
            ]
        return list(self.marks.rows())


def _answers(heading: str, value: str) -> bool:
    return is_yes_or_no(value) or is_verdict_word(value) or not is_verdict_word(heading)


def read(path: Location, data: bytes) -> Contents:
    root, ignored = _parse(path, data), set[str]()
    try:
        tasks = dict(_tasks(path, root))
        if root.tag != "annotations" or not tasks:
            raise BadInput(
                f"{path} names no CVAT task. Export the task or its project, and not a job, "
                "as CVAT for video or CVAT for images."
            )
        only = next(iter(tasks)) if len(tasks) == 1 else ""
        for holder, label, shape, frame in _shapes(root):
            ignored |= tasks[only or holder.attrib["task_id"]].add(label, shape, frame)
    except (KeyError, ValueError) as error:
        raise BadInput(f"{path} is not as CVAT writes it: {error} is missing or wrong.") from None
    rows = [task.rows() for task in tasks.values()]
    remarks = about_unmarked(rows.count([]))
    return Contents([row for some in rows for row in some], sorted(ignored), remarks)


def _parse(path: Location, data: bytes) -> Element:
    def refuse(*_: object) -> None:
        raise BadInput(f"{path} has a DOCTYPE, which CVAT never writes. It is not read.")

    builder, parser = TreeBuilder(), expat.ParserCreate()
    # Entities can be declared only in a DOCTYPE, so none is ever expanded.
    parser.StartDoctypeDeclHandler = refuse
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise BadInput(f"{path} is not whole XML: {error}.") from None
    return builder.close()


def _tasks(path: Location, root: Element) -> Iterator[tuple[str, _Task]]:
    offsets = Counter[str]()
    for task in [*root.findall("meta/task"), *root.findall("meta/project/tasks/task")]:
        name = task.findtext("source") or root.findtext("meta/source") or task.findtext("name", "")
        number, subset = task.findtext("id", "0"), task.findtext("subset", "")
        step = int(task.findtext("frame_filter", "").removeprefix("step=") or 1)
        about = Row(path, int(number), {"episode": name, VIDEO: name}, unit="task")
        yield number, _Task(Marks(about), offsets[subset], step)
        start, size = int(task.findtext("start_frame") or 0), int(task.findtext("size") or 0)
        offsets[subset] += start + step * size


def _shapes(root: Element) -> Iterator[tuple[Element, str, Element, int]]:
    """Each tag or visible shape, with the track or image that holds it, its label and its frame."""
    for track in root.findall("track"):
        for shape in track:
            if shape.tag != "attribute" and shape.get("outside") != "1":
                yield track, track.attrib["label"], shape, int(shape.attrib["frame"])
    for image in root.findall("image"):
        numbered = re.fullmatch(r"frame_(\d+)(?:\.\w+)?", image.get("name", ""))
        frame = int(numbered[1] if numbered else image.attrib["id"])
        for shape in image:
            yield image, shape.attrib["label"], shape, frame
