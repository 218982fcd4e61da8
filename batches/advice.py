"""Advice: an uncertified evaluator's judgments of a batch, for triage. It decides nothing."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import User
from batches.models import Batch, Intake
from batches.queries import current_intakes
from evaluators.actions import ask
from evaluators.models import EvaluatorVersion
from judgments.models import Assignment, Judgment
from judgments.queries import answers_for, assignments_for
from reviews.exposure import expose
from rubrics.answers import Answer, Failure
from rubrics.schema import Rubric

ADVISED = "batches.tasks.advised"
# What a model could not judge deserves a look before what it would keep.
VERDICTS = ("reject", "rework", "abstain", "keep")
SEVERITIES = ("high", "medium", "low")


@dataclass(frozen=True)
class Advice:
    rank: int
    judgment: Judgment
    answer: Answer
    # Gravest first.
    failures: list[Failure]


@transaction.atomic
def advise(batch: Batch, version: EvaluatorVersion, *, blind: int = 0) -> None:
    """Ask about what no gate has dropped, but for the first `blind` that experts will take.

    What has been answered is not asked again, unless the answer was an error.
    """
    batch.rubric.project.lock()
    asked = assignments_for(ADVISED, batch.pk).filter(judge=version.digest)
    done = set(asked.exclude(judgment__error__gt="").values_list("episode", flat=True))
    episodes = [i.episode for i in advisable(batch)[blind:] if i.episode_id not in done]
    ask(version, episodes, rubric=batch.rubric, then=ADVISED, subject=batch.pk)


def advisable(batch: Batch) -> QuerySet[Intake]:
    standing = current_intakes(batch).filter(gates__in=[Intake.Gates.PASSED, Intake.Gates.UNKNOWN])
    return standing.select_related("episode").order_by("position")


def advisers_of(batch: Batch) -> list[EvaluatorVersion]:
    """The latest first."""
    asked = assignments_for(ADVISED, batch.pk).order_by("-pk").values_list("judge", flat=True)
    digests = list(dict.fromkeys(asked))
    versions = batch.rubric.project.versions.filter(digest__in=digests).defer("weights")
    return sorted(versions, key=lambda version: digests.index(version.digest))


def unanswered(batch: Batch, version: EvaluatorVersion) -> int:
    asked = assignments_for(ADVISED, batch.pk).filter(judge=version.digest)
    return asked.filter(state=Assignment.State.OPEN).count()


def show_advice(batch: Batch, version: EvaluatorVersion, *, to: User) -> list[Advice]:
    """The only way to read advice, worst first, since it notes who has read it.

    The whole batch counts as seen. If only the episodes that someone opened did, held-out gold
    would lose just the ones that the adviser doubts.
    """
    said = answers_for(ADVISED, batch.pk).filter(judge=version.digest, episode__replaced=False)
    latest = {one.episode_id: one for one in said.select_related("episode")}
    expose(to, latest)
    return ranked(latest.values(), batch.rubric.rubric)


def ranked(judgments: Iterable[Judgment], rubric: Rubric) -> list[Advice]:
    def gravity(failure: Failure) -> tuple[int, bool]:
        return SEVERITIES.index(failure.severity), not rubric.classes_of([failure.reason])

    rows = [(one, one.answer) for one in judgments]
    rows.sort(
        key=lambda row: (
            VERDICTS.index(row[1].verdict),
            # The mildest possible closes each list, so that a further failure ranks worse.
            [*sorted(map(gravity, row[1].failures)), (len(SEVERITIES), True)],
            row[0].episode.name,
        )
    )
    return [
        Advice(rank, judgment, answer, sorted(answer.failures, key=gravity))
        for rank, (judgment, answer) in enumerate(rows, 1)
    ]
