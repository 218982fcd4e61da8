"""The part of the main job that asks for advice, and writes it out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from accounts.models import User
from batches.advice import Advice, advise, ranked, show_advice, unanswered
from batches.automation import gold_of
from batches.models import Batch
from evaluators.actions import register
from evaluators.builtin.base import Builtin, CannotFit
from evaluators.models import EvaluatorVersion
from inputs.errors import BadInput
from reports.advice.files import write_advice, write_annotations, write_caption_defects


@dataclass(frozen=True)
class Report:
    version: EvaluatorVersion
    advice: Sequence[Advice]
    unanswered: int
    files: Sequence[str]


def ask_advice(
    adviser: Builtin, batches: Sequence[Batch], *, blind: int, actor: User
) -> EvaluatorVersion:
    try:
        version = register(adviser, gold_of(batches[0]), rubric=batches[0].rubric, actor=actor)
    except CannotFit as lack:
        raise BadInput(f"{adviser.name} cannot advise: {lack}.") from lack
    for batch in batches:
        advise(batch, version, blind=blind)
    return version


def report(version: EvaluatorVersion, batches: Sequence[Batch], out: Path, *, to: User) -> Report:
    said = [one.judgment for batch in batches for one in show_advice(batch, version, to=to)]
    advice = ranked(said, batches[0].rubric.rubric)
    writers: dict[str, Callable[[TextIO], None]] = {
        "advice.csv": lambda file: write_advice(advice, version, file)
    }
    if version.kind == "annotator":
        writers["annotations.jsonl"] = lambda file: write_annotations(advice, version, file)
    if version.kind == "caption-audit":
        writers["caption-defects.csv"] = lambda file: write_caption_defects(advice, file)
    for name, write in writers.items():
        draft = out / f".{name}.new"
        with draft.open("w", newline="", encoding="utf-8") as file:
            write(file)
        draft.replace(out / name)
    return Report(version, advice, sum(unanswered(one, version) for one in batches), list(writers))
