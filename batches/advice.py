"""Advice: an uncertified evaluator's judgments of a batch, for triage. It decides nothing."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from django.db import transaction
from django.db.models import Q, QuerySet

from accounts.models import User
from batches.models import Batch, Intake
from batches.queries import current_intakes
from evaluators.actions import JUDGE, ask
from evaluators.models import EvaluatorVersion
from jobs.actions import resume_held
from judgments.models import Assignment, Judgment
from judgments.queries import answers_for, assignments_for
from reviews.exposure import expose
from reviews.models import Gold, Pool
from rubrics.answers import Answer, Failure
from rubrics.schema import Rubric

ADVISED = "batches.tasks.advised"
# What a model could not judge deserves a look before what it would keep.
VERDICTS = ("reject", "rework", "abstain", "keep")
SEVERITIES = ("high", "medium", "low")

Gravity = tuple[int, bool]


@dataclass(frozen=True)
class Advice:
    """A page shows few of a batch's rows, so each is parsed only when it is read."""

    rank: int
    judgment: Judgment
    rubric: Rubric

    @cached_property
    def answer(self) -> Answer:
        return self.judgment.answer

    @cached_property
    def failures(self) -> list[Failure]:
        """Gravest first."""
        found = self.answer.failures
        return sorted(found, key=lambda one: _gravity(one.severity, one.reason, self.rubric))


@transaction.atomic
def advise(batch: Batch, version: EvaluatorVersion, *, blind: int | None = None) -> None:
    """Ask about what no gate has dropped, but for the first `blind` that experts will take.

    What has been answered is not asked again, unless the answer was an error. Sealed gold is
    left out: it has its verdict, and advice on it would spend it for every later version.
    """
    batch.rubric.project.lock()
    if blind is not None:
        batch.blind = blind
        batch.save(update_fields=["blind"])
    asked = assignments_for(ADVISED, batch.pk).filter(judge=version.digest)
    done = set(asked.exclude(judgment__error__gt="").values_list("episode", flat=True))
    gold = Gold.objects.filter(episode__project=batch.rubric.project_id)
    done |= set(gold.filter(placement__pool=Pool.SEALED).values_list("episode", flat=True))
    episodes = [i.episode for i in advisable(batch)[batch.blind :] if i.episode_id not in done]
    ask(version, episodes, rubric=batch.rubric, then=ADVISED, subject=batch.pk)


def resume_all_but_advice() -> None:
    """For a process that is starting, which may have the key that the last one lacked."""
    advice = Assignment.objects.filter(then=ADVISED).values("pk")
    resume_held(among=~Q(task=JUDGE, subject__in=advice))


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
    return asked.filter(state__in=[Assignment.State.OPEN, Assignment.State.PAUSED]).count()


def show_advice(batch: Batch, version: EvaluatorVersion, *, to: User) -> list[Advice]:
    """The only way to read advice, worst first, since it notes who has read it.

    The whole batch counts as seen. If only the episodes that someone opened did, held-out gold
    would lose just the ones that the adviser doubts.
    """
    said = answers_for(ADVISED, batch.pk).filter(judge=version.digest, episode__replaced=False)
    said = said.select_related("episode").defer("episode__files")
    # Only an audit's pages read every episode's description, for its captions.
    if version.kind != "caption-audit":
        said = said.defer("episode__description")
    latest = {one.episode_id: one for one in said}
    expose(to, [episode for episode, one in latest.items() if not one.error])
    return ranked(latest.values(), batch.rubric.rubric)


def ranked(judgments: Iterable[Judgment], rubric: Rubric) -> list[Advice]:
    def standing(judgment: Judgment) -> tuple[int, list[Gravity], str]:
        failures = judgment.content.get("failures", ())
        gravities = sorted(_gravity(one["severity"], one["reason"], rubric) for one in failures)
        # The mildest possible closes each list, so that a further failure ranks worse.
        gravities.append((len(SEVERITIES), True))
        return VERDICTS.index(judgment.verdict), gravities, judgment.episode.name

    in_order = sorted(judgments, key=standing)
    return [Advice(rank, judgment, rubric) for rank, judgment in enumerate(in_order, 1)]


def _gravity(severity: str, reason: str, rubric: Rubric) -> Gravity:
    return SEVERITIES.index(severity), not rubric.classes_of([reason])
