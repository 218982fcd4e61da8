"""Label files: verdicts that people made elsewhere, one row for each episode or failure."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args
from unicodedata import normalize

from pydantic import ValidationError

from episodes import formats
from episodes.formats.duration import declared_duration_s
from inputs.errors import BadInput, suggestion
from inputs.locations import Location
from inputs.tables import Row, read_table
from rubrics.answers import TIME_SLACK_S, Answer, Failure, Verdict
from rubrics.schema import Reason, Rubric

COLUMNS = ["episode", "verdict", "reason", "start_s", "end_s", "severity", "note", "group"]
SYNONYMS = {"reasons": "reason", "notes": "note"}


@dataclass(frozen=True)
class LabelFile:
    name: str
    sha256: str
    rows: dict[str, list[Row]]
    ignored: list[str]

    @classmethod
    def read(cls, path: Location, episodes: Sequence[formats.Episode] | None) -> "LabelFile":
        """With no dataset to look them up in, episodes' names stand as they are written."""
        names = None if episodes is None else _Names(episodes)
        rows: dict[str, list[Row]] = defaultdict(list)
        table = read_table(path, required=COLUMNS[:2], synonyms=SYNONYMS)
        for row in table:
            if not (name := row["episode"]):
                raise row.error("the episode has no name.")
            if names:
                episode = names.resolve(row)
                _check_times(row, episode)
                name = episode.name
            same = rows[name]
            same.append(row)
            if _verdict(row) != _verdict(same[0]):
                raise row.error(
                    f"{row['episode']} is {_verdict(row)} here, "
                    f"but {_verdict(same[0])} on line {same[0].line}."
                )
        if not rows:
            raise BadInput(f"{path} holds no labels.")
        ignored = sorted({column for row in table for column in row.cells} - set(COLUMNS))
        return cls(path.name, hashlib.sha256(path.read_bytes()).hexdigest(), dict(rows), ignored)

    def group_of(self, episode: str) -> str:
        return next((row["group"] for row in self.rows.get(episode, []) if row["group"]), "")

    def answers(self, rubric: Rubric) -> dict[str, Answer]:
        return {episode: _answer(rows, rubric) for episode, rows in self.rows.items()}

    def infer_rubric(self, base: Rubric) -> Rubric:
        """The rubric that these labels imply: each reason on a Reject is critical."""
        rows = [row for same in self.rows.values() for row in same]
        named = {reason: row for row in rows for reason in reasons_in(row)}
        critical = {name for row in rows if _verdict(row) == "reject" for name in reasons_in(row)}
        reasons = {reason.id: reason.model_dump() for reason in base.reasons}
        for name in sorted(named.keys() - reasons.keys()):
            try:
                reasons[name] = Reason(id=name, severity="medium").model_dump()
            except ValidationError:
                raise named[name].error(f"{name!r} cannot be a reason's name.") from None
        for name, reason in reasons.items():
            if name in critical:
                reason.update(critical=True, severity="high")
            elif critical:
                reason.update(critical=False)
        try:
            return Rubric.model_validate({**base.content(), "reasons": list(reasons.values())})
        except ValidationError:
            raise BadInput(
                f"{self.name} names {len(named)} different reasons, more than a rubric holds. "
                "Put free text in a `note` column."
            ) from None


class _Names:
    def __init__(self, episodes: Sequence[formats.Episode]) -> None:
        self.exact = {episode.name: episode for episode in episodes}
        self.loose: dict[str, set[str]] = defaultdict(set)
        for episode in episodes:
            for alias in (episode.name, *episode.aliases):
                self.loose[loosely(alias)].add(episode.name)

    def resolve(self, row: Row) -> formats.Episode:
        given = row["episode"]
        if given in self.exact:
            return self.exact[given]
        match sorted(self.loose.get(loosely(given), ())):
            case [name]:
                return self.exact[name]
            case []:
                raise row.error(f"no episode is named {given!r}.{suggestion(given, self.exact)}")
            case several:
                raise row.error(f"{given!r} could be {several[0]} or {several[1]}. Say which.")


def loosely(name: str) -> str:
    """Spreadsheets turn the index 007 into 7 or 7.0, and Windows turns slashes around."""
    if number := re.fullmatch(r"0*(\d+)(?:[.,]0+)?", name):
        return number[1]
    return normalize("NFC", name).replace("\\", "/").casefold()


def _check_times(row: Row, episode: formats.Episode) -> None:
    last = max(row.number("start_s") or 0, row.number("end_s") or 0)
    if last and (duration := declared_duration_s(episode)) and last > duration + TIME_SLACK_S:
        raise row.error(f"{last:g} s is past the episode's end at {duration:.1f} s. Give seconds.")


def _verdict(row: Row) -> Verdict:
    verdicts: tuple[Verdict, ...] = get_args(Verdict)
    for verdict in verdicts:
        if row["verdict"].lower() == verdict:
            return verdict
    raise row.error(f"the verdict is {row['verdict']!r}; it should be keep, rework or reject.")


def reasons_in(row: Row) -> list[str]:
    written = normalize("NFC", row["reason"]).lower().split("|")
    names = (re.sub(r"[^\w.-]+", "_", name).strip("_") for name in written)
    return [name for name in names if name]


def _answer(rows: list[Row], rubric: Rubric) -> Answer:
    failures: list[Failure] = []
    notes = [row["note"] for row in rows if row["note"] and not reasons_in(row)]
    for row in rows:
        try:
            failures += [_failure(row, name, rubric) for name in reasons_in(row)]
            answer = Answer(
                verdict=_verdict(row),
                failures=tuple(dict.fromkeys(failures)),
                evidence="\n".join(dict.fromkeys(notes)),
            )
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem["msg"].removeprefix("Value error, ")
            raise row.error(": ".join([*map(str, problem["loc"]), cause]) + ".") from None
        if objections := answer.objections(rubric):
            raise row.error(objections[0])
    return answer


def _failure(row: Row, name: str, rubric: Rubric) -> Failure:
    reason = next((reason for reason in rubric.reasons if reason.id.lower() == name), None)
    return Failure.model_validate(
        {
            "reason": reason.id if reason else name,
            "severity": row["severity"].lower() or (reason.severity if reason else "high"),
            "start_s": row.number("start_s"),
            "end_s": row.number("end_s"),
            "note": row["note"],
        }
    )
