"""Advice as files. Each row says that it is uncertified, since rows get copied without headers."""

import json
from collections.abc import Iterable, Sequence
from typing import TextIO

from django.db.models import QuerySet

from batches.advice import Advice
from episodes.models import Episode
from evaluators.captions import ASPECTS, EpisodeDefects, defect_rates
from evaluators.models import Annotated, EvaluatorVersion
from exports.decisions import csv_text
from judgments.models import Judgment
from records.chunking import chunks

UNCERTIFIED = "uncertified"
GRAVEST = ["reason", "severity", "second", "place", "note"]
COLUMNS = ["rank", "episode", "verdict", *GRAVEST, "further_reasons", "tags", "error", "evaluator"]
AT_ONCE = 500


def write_advice(advice: Sequence[Advice], version: EvaluatorVersion, file: TextIO) -> None:
    _write_table(COLUMNS, ([*_cells(one), version.name] for one in advice), file)


def write_annotations(advice: Sequence[Advice], version: EvaluatorVersion, file: TextIO) -> None:
    """A line for each episode that has an annotation, in its latest form."""
    for some in chunks(advice, AT_ONCE):
        current = {row.judgment_id: row for row in annotations_of(some)}
        for one in some:
            if row := current.get(one.judgment.pk):
                line = {
                    "episode": one.judgment.episode.name,
                    "rank": one.rank,
                    "verdict": one.answer.verdict,
                    "labelled_by": "model",
                    "status": UNCERTIFIED,
                    "evaluator": {"name": version.name, "digest": version.digest},
                    "corrected": row.corrected_by_id is not None,
                    "annotation": row.content,
                }
                file.write(json.dumps(line) + "\n")


def write_caption_defects(advice: Sequence[Advice], file: TextIO) -> None:
    rows = (
        [
            one.key.name,
            one.captions,
            one.flagged,
            one.captions - one.flagged,
            round(one.rate, 4),
            *one.by_aspect.values(),
        ]
        for one in defects_in(one.judgment for one in advice)
    )
    columns = ["episode", "captions", "flagged", "unverified", "defect_rate", *ASPECTS]
    _write_table(columns, rows, file)


def annotations_of(advice: Sequence[Advice]) -> QuerySet[Annotated]:
    return Annotated.objects.filter(judgment__in=[one.judgment for one in advice], successor=None)


def _write_table(columns: list[str], rows: Iterable[list[object]], file: TextIO) -> None:
    file.writelines(csv_text([[*columns, "status"], *([*row, UNCERTIFIED] for row in rows)]))


def _cells(advice: Advice) -> list[object]:
    gravest: list[object] = [None] * len(GRAVEST)
    if advice.failures:
        worst = advice.failures[0]
        gravest = [worst.reason, worst.severity, worst.start_s, worst.place, worst.note]
    reasons = list(dict.fromkeys(failure.reason for failure in advice.failures))
    return [
        advice.rank,
        advice.judgment.episode.name,
        advice.answer.verdict,
        *gravest,
        "|".join(reasons[1:]),
        "|".join(advice.answer.tags),
        advice.judgment.error,
    ]


def defects_in(judgments: Iterable[Judgment]) -> list[EpisodeDefects[Episode]]:
    """Each episode's caption defects, worst first. An error audited nothing, so it has no rate."""
    return defect_rates(
        {
            one.episode: (len(one.episode.description.get("captions", ())), one.answer)
            for one in judgments
            if not one.error
        }
    )
