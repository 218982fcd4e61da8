"""A label file's rows, by episode: one for each episode, rater or failure."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import ValidationError

from episodes import formats
from inputs.errors import BadInput
from inputs.locations import Location
from inputs.tables import LIMIT_MB, Row
from inputs.text import name_key, read_bytes
from records.statements import digest
from reviews.agreement import agree, standing
from reviews.labels.answers import answer_of, by_rater, ensure_same_verdict, reasons_in
from reviews.labels.marks import END_FRAME, START_FRAME, Contents
from reviews.labels.names import Names
from reviews.labels.reading import SAYING, read_contents, unread_columns
from reviews.labels.times import timed
from reviews.labels.words import HEADING, meaning, verdict_of
from rubrics.answers import Answer
from rubrics.schema import Reason, Rubric

# The judge of labels that are a dataset's own flags, in the place of a file's SHA-256.
OUTCOME_FLAGS = "outcome-flags"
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
    # Those of them whose name no episode has. A sheet may cover more than one dataset.
    unknown: Collection[str] = ()
    remarks: Sequence[str] = ()
    # A program sent the rows one by one, so each must name an episode.
    is_exact: bool = False

    @classmethod
    def read(
        cls, path: Location, episodes: Sequence[formats.Episode] | None, *, strict: bool = True
    ) -> "LabelFile":
        """With no dataset to look them up in, episodes' names stand as they are written.

        A row whose name no episode has is kept: it may be one that has been renamed. So is one with
        a digest or a batch, which only a project can place, and unless `strict` any other misfit.
        """
        contents, sha256 = _read(path)
        if episodes is None:
            return cls._of(contents, path, sha256, lambda row: (row["episode"], row))
        names, unmatched, unknown = Names(episodes), dict[str, str](), set[str]()

        def placed(row: Row) -> tuple[str, Row]:
            if is_pinned(row):
                return _pin(row), row
            given = row["episode"]
            try:
                if episode := names.find(row):
                    return episode.name, timed(row, episode)
            except BadInput as error:
                if strict:
                    raise
                unmatched.setdefault(given, str(error))
                return given, row
            if given not in unknown:
                unmatched[given] = names.about_unknown(row, suggest=len(unknown) < SUGGESTED)
                unknown.add(given)
            return given, row

        def is_to_do(row: Row) -> bool:
            return _is_blank(row) and bool(row["digest"] or not names.find(row))

        filled = [row for row in contents.rows if not is_to_do(row)]
        labels = cls._of(replace(contents, rows=filled), path, sha256, placed)
        if strict and len(unknown) == len(labels.rows):
            raise BadInput(next(iter(unmatched.values())))
        return replace(labels, unmatched=unmatched, unknown=unknown)

    @classmethod
    def read_for_project(cls, path: Location) -> "LabelFile":
        """Answers to a project's queue. Rows that say nothing are those still to be done."""
        contents, sha256 = _read(path)
        return cls._of_filled(contents, path, sha256)

    @classmethod
    def of_rows(cls, table: Sequence[Row], path: Location, sha256: str) -> "LabelFile":
        labels = cls._of_filled(Contents(table, unread_columns(table)), path, sha256)
        return replace(labels, is_exact=True)

    @classmethod
    def _of_filled(cls, contents: Contents, path: Location, sha256: str) -> "LabelFile":
        filled = replace(contents, rows=[row for row in contents.rows if not _is_blank(row)])
        return cls._of(filled, path, sha256, lambda row: (_pin(row), row))

    @classmethod
    def _of(
        cls,
        contents: Contents,
        path: Location,
        sha256: str,
        placed: Callable[[Row], tuple[str, Row]],
    ) -> "LabelFile":
        table = contents.rows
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
        rows = grouped(map(placed, table))
        return cls(path.name, sha256, rows, list(contents.ignored), {}, remarks=contents.remarks)

    @property
    def is_outcome_flags(self) -> bool:
        return self.sha256 == OUTCOME_FLAGS

    def without(self, keys: Collection[str]) -> "LabelFile":
        return replace(
            self,
            rows={key: same for key, same in self.rows.items() if key not in keys},
            unmatched={key: why for key, why in self.unmatched.items() if key not in keys},
        )

    def has_frames(self, episode: str) -> bool:
        return any(row[END_FRAME] for row in self.rows[episode])

    def has_times(self, episode: str) -> bool:
        return any(row["start_s"] or row["end_s"] or row[END_FRAME] for row in self.rows[episode])

    def timed(self, sources: Mapping[str, formats.Episode]) -> "LabelFile":
        """The file with these episodes' frames as seconds, and their times checked."""
        rows = dict(self.rows)
        for key, source in sources.items():
            rows[key] = [timed(row, source) for row in rows[key]]
        return replace(self, rows=rows)

    def said(self, episode: str) -> str:
        """The digest of an episode's verdicts and reasons, which no rubric changes."""
        said = [
            [
                meaning(rows[0]) or name_key(rows[0]["verdict"]),
                sorted({one for row in rows for one in reasons_in(row)}),
            ]
            for rows in by_rater(self.rows[episode])
        ]
        return digest(said if len(said) > 1 else said[0])

    def detail(self, episode: str) -> str:
        """The digest of all else that its rows say of an episode."""
        cells = ([*_range(row), row["severity"], row["note"]] for row in self.rows[episode])
        return digest(sorted(set(map(repr, cells))))

    def group_of(self, episode: str) -> str:
        return next((row["group"] for row in self.rows.get(episode, []) if row["group"]), "")

    def answers(self, rubric: Rubric) -> dict[str, Answer]:
        """The answer that stands for each episode, but for those that the dataset does not have."""
        return {key: self.answer(key, rubric) for key in self.rows if key not in self.unknown}

    def answer(self, episode: str, rubric: Rubric) -> Answer:
        return self.judgments(episode, rubric)[-1]

    def judgments(self, episode: str, rubric: Rubric) -> list[Answer]:
        """Each rater's answer. The one that stands, by the experts' rule, comes last."""
        answers = [answer_of(rows, rubric) for rows in by_rater(self.rows[episode])]
        answers.append(answers.pop(standing(answers, rubric)))
        return answers

    def how_read(self, rubric: Rubric) -> list[str]:
        """What was assumed about its words and raters, in sentences."""
        return [*self.remarks, *self._about_words(rubric), *self._about_raters(rubric)]

    def _about_words(self, rubric: Rubric) -> Iterator[str]:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for same in self.without(self.unknown).rows.values():
            for row, *_ in by_rater(same):
                verdict = meaning(row, rubric.label_words)
                if verdict and verdict != row["verdict"].lower():
                    counts[row[HEADING] or "verdict"][f"{row['verdict']} as {verdict}"] += 1
        for heading, words in counts.items():
            read = ", ".join(f"{word} ({count:,})" for word, count in sorted(words.items()))
            yield f"Labels under {heading} were read so: {read}."

    def _about_raters(self, rubric: Rubric) -> Iterator[str]:
        shared = disputed = 0
        for key, same in self.rows.items():
            if len(by_rater(same)) > 1 and key not in self.unknown:
                shared += 1
                # Placing a file refuses the rows that its episodes' rubric cannot take.
                with suppress(BadInput):
                    *others, word = self.judgments(key, rubric)
                    disputed += not all(agree(word, other, rubric) for other in others)
        if shared:
            yield (
                f"Episodes with several raters: {shared:,}. They disagree on {disputed:,}, where "
                "the best supported answer stands, or else the gravest."
            )

    def repeats(self, episode: str, answer: Answer, rubric: Rubric) -> bool:
        """Whether an episode's rows give this answer under that rubric."""
        try:
            return self.answer(episode, rubric) == answer
        except BadInput:
            return False

    def infer_rubric(self, base: Rubric, earlier: Iterable[Answer] = ()) -> Rubric:
        """The rubric that these labels imply, with what people said before them.

        Each reason on a Reject is critical, unless an earlier Keep has it too.
        """
        rows = [row for key, same in self.rows.items() if key not in self.unknown for row in same]
        named = {reason: row for row in rows for reason in reasons_in(row)}
        rejects = (row for row in rows if verdict_of(row, base.label_words) == "reject")
        critical = {name for row in rejects for name in reasons_in(row)}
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
    """The rows of each episode. Those of one rater must agree on its verdict."""
    rows: dict[str, list[Row]] = defaultdict(list)
    first: dict[tuple[str, str], Row] = {}
    for key, row in keyed:
        rows[key].append(row)
        ensure_same_verdict(row, first.setdefault((key, name_key(row["rater"])), row))
    return dict(rows)


def is_pinned(row: Row) -> bool:
    """Whether a digest or a batch says which of the episodes with its name it means."""
    return bool(row["digest"] or row["batch"])


def _pin(row: Row) -> str:
    return (
        f"{row['episode']}\0{row['digest']}\0{row['batch']}" if is_pinned(row) else row["episode"]
    )


def _read(path: Location) -> tuple[Contents, str]:
    data = read_bytes(path, limit_mb=LIMIT_MB)
    return read_contents(path, data), hashlib.sha256(data).hexdigest()


def _range(row: Row) -> list[object]:
    if row[END_FRAME]:
        return [row[START_FRAME], row[END_FRAME]]
    return [row.seconds("start_s"), row.seconds("end_s")]


def _is_blank(row: Row) -> bool:
    return not any(row[column] for column in SAYING if column != "note")


def importer_of(judge: str) -> str:
    """What to call the judge of an imported judgment."""
    return "outcome flag" if judge == OUTCOME_FLAGS else "label file"


def about_others(names: Collection[str]) -> list[str]:
    if not names:
        return []
    return [
        f"Labels of episodes that are not here, left out: {len(names):,}, such as {min(names)!r}. "
        "If the episodes were renumbered after they were labelled, the other labels are wrong."
    ]
