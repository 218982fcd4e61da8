"""Label files: verdicts that people made elsewhere, one row for each episode or failure."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import get_args
from unicodedata import category, normalize

from pydantic import ValidationError

from episodes import formats
from episodes.formats.duration import declared_duration_s
from inputs.errors import BadInput, suggestion
from inputs.locations import Location
from inputs.tables import Row, read_table
from records.statements import digest
from rubrics.answers import TIME_SLACK_S, Answer, Failure, Verdict
from rubrics.schema import Reason, Rubric

SAYING = ["verdict", "reason", "start_s", "end_s", "severity", "note"]
COLUMNS = ["episode", *SAYING, "group", "digest", "batch"]
SYNONYMS = {"reasons": "reason", "notes": "note"}
# With the commas and semicolons of Arabic, Chinese and Japanese.
REASON_SEPARATORS = r"[|,;\n،؛，；、]"
DITTO_MARKS = {'"', "''", "“", "”", "〃"}
# The last two shape letters in Persian and Indic words.
IN_WORDS = "_.-\u200c\u200d"
# How many unknown names get a suggestion. Each is compared with every episode's.
SUGGESTED = 3


@dataclass(frozen=True)
class LabelFile:
    name: str
    sha256: str
    rows: dict[str, list[Row]]
    ignored: list[str]
    # Why some rows fit no episode of the dataset, by their key in `rows`.
    unmatched: dict[str, str]

    @classmethod
    def read(
        cls, path: Location, episodes: Sequence[formats.Episode] | None, *, strict: bool = True
    ) -> "LabelFile":
        """With no dataset to look them up in, episodes' names stand as they are written.

        Unless `strict`, a row that fits no episode is kept: it may be one that has been renamed.
        So is one with a digest or a batch, which only a project can place.
        """
        table = _table(path)
        if episodes is None:
            return cls._of(table, path, _sha256(path), lambda row: row["episode"])
        names, unmatched = Names(episodes), dict[str, str]()

        def key_of(row: Row) -> str:
            if is_pinned(row):
                return _pin(row)
            try:
                episode = names.resolve(row, suggest=len(unmatched) < SUGGESTED)
                check_times(row, episode)
            except BadInput as error:
                if strict:
                    raise
                unmatched.setdefault(row["episode"], str(error))
                return row["episode"]
            return episode.name

        filled = [row for row in table if not (row["digest"] and _is_blank(row))]
        return replace(cls._of(filled, path, _sha256(path), key_of), unmatched=unmatched)

    @classmethod
    def read_for_project(cls, path: Location) -> "LabelFile":
        """Answers to a project's queue. Rows that say nothing are those still to be done."""
        return cls.of_rows(_table(path), path, _sha256(path))

    @classmethod
    def of_rows(cls, table: Sequence[Row], path: Location, sha256: str) -> "LabelFile":
        return cls._of([row for row in table if not _is_blank(row)], path, sha256, _pin)

    @classmethod
    def _of(
        cls, table: Sequence[Row], path: Location, sha256: str, key_of: Callable[[Row], str]
    ) -> "LabelFile":
        if not table:
            raise BadInput(f"{path} holds no labels.")
        if nameless := next((row for row in table if not row["episode"]), None):
            raise nameless.error("the episode has no name.")
        # As labels, the rows of a decisions.csv would let a panel vouch for itself.
        if voted := next((row for row in table if row["decided_by"] == "panel"), None):
            raise voted.error(
                "a panel gave this verdict, as decided_by says, and a label must be a person's. "
                "Delete the rows that nobody has judged, and empty that cell in the others."
            )
        rows = grouped((key_of(row), row) for row in table)
        ignored = sorted({column for row in table for column in row.cells} - set(COLUMNS))
        return cls(path.name, sha256, rows, ignored, {})

    def said(self, episode: str) -> str:
        """The digest of an episode's verdict and reasons, which no rubric changes."""
        rows = self.rows[episode]
        return digest([_verdict(rows[0]), sorted({one for row in rows for one in reasons_in(row)})])

    def detail(self, episode: str) -> str:
        """The digest of all else that its rows say of an episode."""
        rows = self.rows[episode]
        cells = ([r.number("start_s"), r.number("end_s"), r["severity"], r["note"]] for r in rows)
        return digest(sorted(set(map(repr, cells))))

    def group_of(self, episode: str) -> str:
        return next((row["group"] for row in self.rows.get(episode, []) if row["group"]), "")

    def answers(self, rubric: Rubric) -> dict[str, Answer]:
        return {episode: _answer(rows, rubric) for episode, rows in self.rows.items()}

    def answer(self, episode: str, rubric: Rubric) -> Answer:
        return _answer(self.rows[episode], rubric)

    def repeats(self, episode: str, answer: Answer, rubric: Rubric) -> bool:
        """Whether an episode's rows give this answer under that rubric."""
        try:
            return _answer(self.rows[episode], rubric) == answer
        except BadInput:
            return False

    def infer_rubric(self, base: Rubric, earlier: Iterable[Answer] = ()) -> Rubric:
        """The rubric that these labels imply, with what people said before them.

        Each reason on a Reject is critical, unless an earlier Keep has it too.
        """
        rows = [row for same in self.rows.values() for row in same]
        named = {reason: row for row in rows for reason in reasons_in(row)}
        critical = {name for row in rows if _verdict(row) == "reject" for name in reasons_in(row)}
        harmless: set[str] = set()
        for answer in earlier:
            if answer.verdict == "reject":
                critical.update(answer.reasons)
            elif answer.verdict == "keep":
                harmless.update(one.reason for one in answer.failures if one.severity != "low")
        critical -= harmless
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


def grouped(keyed: Iterable[tuple[str, Row]]) -> dict[str, list[Row]]:
    """The rows of each episode, which must agree on its verdict."""
    rows: dict[str, list[Row]] = defaultdict(list)
    for key, row in keyed:
        same = rows[key]
        same.append(row)
        if _verdict(row) != _verdict(same[0]):
            raise row.error(
                f"{row['episode']} is {_verdict(row)} here, "
                f"but {_verdict(same[0])} on line {same[0].line}."
            )
    return dict(rows)


def is_pinned(row: Row) -> bool:
    """Whether a digest or a batch says which of the episodes with its name it means."""
    return bool(row["digest"] or row["batch"])


def _pin(row: Row) -> str:
    return (
        f"{row['episode']}\0{row['digest']}\0{row['batch']}" if is_pinned(row) else row["episode"]
    )


def _table(path: Location) -> list[Row]:
    return read_table(path, required=COLUMNS[:2], synonyms=SYNONYMS)


def _sha256(path: Location) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _is_blank(row: Row) -> bool:
    return not any(row[column] for column in SAYING if column != "note")


class Names:
    def __init__(self, episodes: Sequence[formats.Episode]) -> None:
        self.exact = {episode.name: episode for episode in episodes}
        self.loose: dict[str, set[str]] = defaultdict(set)
        for episode in episodes:
            for alias in (episode.name, *episode.aliases):
                self.loose[loosely(alias)].add(episode.name)

    def resolve(self, row: Row, *, suggest: bool) -> formats.Episode:
        given = row["episode"]
        if given in self.exact:
            return self.exact[given]
        match sorted(self.loose.get(loosely(given), ())):
            case [name]:
                return self.exact[name]
            case []:
                hint = suggestion(given, self.exact) if suggest else ""
                raise row.error(f"no episode is named {given!r}.{hint}")
            case several:
                raise row.error(f"{given!r} could be {several[0]} or {several[1]}. Say which.")


def loosely(name: str) -> str:
    """Spreadsheets turn the index 007 into 7 or 7.0, and Windows turns slashes around.

    People leave the zeros out of `episode_000007`, and macOS writes accents as marks of their own.
    """
    if number := re.fullmatch(r"0*(\d+)(?:[.,]0+)?", name):
        return number[1]
    plain = normalize("NFC", name.casefold()).replace("\\", "/")
    return re.sub(r"(?<![^/])episode[ _-]?0*(\d+)$", r"episode_\1", plain)


def check_times(row: Row, episode: formats.Episode) -> None:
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
    if row["reason"] in DITTO_MARKS:
        raise row.error(f"the reason is a ditto mark, {row['reason']}. Write the reason out.")
    written = re.split(REASON_SEPARATORS, normalize("NFC", row["reason"].lower()))
    return [name for name in map(_reason_id, written) if name]


def _reason_id(text: str) -> str:
    """Its words, joined by underscores. Many scripts write vowels as marks, which are no `\\w`."""
    words = groupby(text, lambda c: c.isalnum() or category(c)[0] == "M" or c in IN_WORDS)
    return "_".join("".join(letters) for is_word, letters in words if is_word).strip("_")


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
    alike = (one for one in rubric.reasons if normalize("NFC", one.id.lower()) == name)
    reason = next(alike, None)
    return Failure.model_validate(
        {
            "reason": reason.id if reason else name,
            "severity": row["severity"].lower() or (reason.severity if reason else "high"),
            "start_s": row.number("start_s"),
            "end_s": row.number("end_s"),
            "note": row["note"],
        }
    )
