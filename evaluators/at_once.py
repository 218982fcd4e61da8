"""Answers that take less time to give than to queue."""

import time
from dataclasses import dataclass

from django.db import Error as DatabaseError

from checks.findings import Assessment
from checks.queries import needs_measuring
from episodes.digests import is_known_unchanged
from episodes.models import Episode
from evaluators.builtin.base import Evaluator
from evaluators.models import EvaluatorVersion
from evaluators.queries import runnable
from judgments.queries import faults_given
from judgments.seeing import view_from
from rubrics.answers import Answer
from rubrics.schema import Rubric


@dataclass(frozen=True)
class Timed:
    answer: Answer
    seconds: float


def answer_at_once(
    version: EvaluatorVersion, episode: Episode, assessment: Assessment, rubric: Rubric
) -> Timed | None:
    """The valid answer of a version that reads only measurements. It may be called under a lock.

    None leaves the episode to a job, which alone reads files, waits, and names what goes wrong.
    """
    try:
        return _answer(version, episode, assessment, rubric)
    except DatabaseError:
        raise
    except Exception:
        return None


def _answer(
    version: EvaluatorVersion, episode: Episode, assessment: Assessment, rubric: Rubric
) -> Timed | None:
    found = None if version.builder_run else runnable(version.project_id, version.digest)
    if not (found and isinstance(found[0], Evaluator)):
        return None
    if needs_measuring(episode) or not is_known_unchanged(episode):
        return None
    view, began = view_from(episode.source, assessment, rubric), time.monotonic()
    said = Timed(found[0].judge(view, rubric, found[1]), time.monotonic() - began)
    return None if faults_given(said.answer, episode, assessment, rubric) else said
