"""Which episodes a release covers, and what is known of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, F, Q, QuerySet
from django.db.models.functions import Coalesce

from accounts.models import Project
from audits.release.streams import Limits, Member, Standing
from batches.models import FOR_EXPERTS, UNPROVED, Batch, Decision, Intake
from batches.queries import batches_of
from batches.states import PENDING, SHELVED, State
from contests.examples import classes_among, classes_in
from contests.models import Round
from contests.statistics.consensus import KEEP, VERDICTS
from judgments.models import Judgment, Source
from judgments.queries import said_under
from reviews.queries import SETTLED_WORD
from rubrics.answers import Answer
from rubrics.models import RubricVersion
from rubrics.schema import UNEXPLAINED, Rubric

AUTOMATIC = Q(panel_verdict__in=VERDICTS)
BY_PANEL = Q(decision__decided_by=Decision.By.PANEL)
# It rests on the panel's word, and nobody has been asked about it.
STANDS = BY_PANEL & ~FOR_EXPERTS & Q(state=State.DECIDED)
# People have still to give their word on it.
OWED = PENDING | (FOR_EXPERTS & BY_PANEL & Q(state=State.DECIDED))


@dataclass(frozen=True)
class Scope:
    """The batches whose episodes would go into one delivery, and the rubric to bound it by."""

    rubric: RubricVersion
    batches: tuple[Batch, ...]

    @property
    def intakes(self) -> QuerySet[Intake]:
        """Those that have no release, no certificate, and their votes or a label.

        Episodes that have been replaced stay in, or deleting the misses would hide them.
        """
        labelled = Q(batch__in=self._uncertified, decision__judgment__isnull=False)
        return Intake.objects.filter(
            ~SHELVED,
            Q(panel_verdict__isnull=False) | labelled,
            batch__in=self.batches,
            gates=Intake.Gates.PASSED,
            certified=False,
            delivery=None,
        )

    @cached_property
    def _uncertified(self) -> list[Batch]:
        rounds = Round.objects.filter(rubric__project=self.rubric.project_id, panel__voidings=None)
        certified = set(
            rounds.filter(state=Round.State.CERTIFIED).values_list("population", flat=True)
        )
        return [
            one
            for one in self.batches
            if one.population not in certified and not one.intakes.filter(certified=True).exists()
        ]


def scopes_due(project: Project) -> list[Scope]:
    """The deliveries that unproved decisions call for: one for each standard or lone batch."""
    unproved = project.summaries.filter(UNPROVED, current=True, intake__delivery=None)
    wanting = set(unproved.values_list("batch", flat=True).distinct())
    latest = {one.standard: one for one in project.rubrics.order_by("chosen_at")}
    together: dict[tuple[str, int | None], list[Batch]] = {}
    for batch in batches_of(project).order_by("pk"):
        alone = batch.pk if batch.released_alone else None
        together.setdefault((batch.rubric.standard, alone), []).append(batch)
    return [
        Scope(latest[standard], tuple(batches))
        for (standard, _), batches in together.items()
        if wanting & {batch.pk for batch in batches}
    ]


def classes_under(rubric: RubricVersion) -> list[str]:
    dropped = _words(rubric).exclude(verdict=KEEP).values_list("content", flat=True)
    return classes_among(list(map(Answer.model_validate, dropped)), rubric.definition)


def limits_of(rubric: RubricVersion, classes: list[str]) -> Limits:
    ceilings = rubric.definition.ceilings
    return Limits(
        classes=tuple(classes),
        false_accept=ceilings.false_accept,
        false_drop=ceilings.false_drop,
        risk=ceilings.risk,
        release_limit=rubric.definition.audits.release_limit,
    )


def standing_in(intakes: QuerySet[Intake]) -> Standing:
    counts = dict(intakes.values_list("panel_verdict").annotate(Count("pk")))
    kept = counts.pop(KEEP, 0)
    return Standing(kept=kept, dropped=sum(counts.values()))


def members_among(
    intakes: QuerySet[Intake], rubric: RubricVersion, limits: Limits
) -> Iterator[Member]:
    """Each with people's last word on it. A ruling is none, since it is not blind."""
    words = _words(rubric)
    verdicts = dict(words.values_list("episode", "verdict"))
    contents = dict(words.exclude(verdict=KEEP).values_list("episode", "content"))
    left_at = Coalesce("left_at", F("batch__fresh_level"))
    for episode, voted, clock, level in intakes.values_list(
        "episode", "panel_verdict", "clock", left_at
    ):
        verdict, classes = verdicts.get(episode), None
        if verdict == KEEP:
            classes = frozenset[str]()
        elif verdict:
            classes = _classes(Answer.model_validate(contents[episode]), rubric.definition, limits)
        yield Member(voted or "", clock, level, verdict, classes)


def _classes(answer: Answer, rubric: Rubric, limits: Limits) -> frozenset[str] | None:
    """None if it may be of any class: it gives no reason, or one that came after the rubric.

    A label file may add a reason during a release, and that may be a class's name misspelt.
    """
    classes = classes_in(answer, rubric, limits.classes)
    if limits.classes == (UNEXPLAINED,):
        return classes
    is_unexplained = UNEXPLAINED in classes - set(limits.classes)
    return None if is_unexplained or not all(map(rubric.reason, answer.reasons)) else classes


def _words(rubric: RubricVersion) -> QuerySet[Judgment]:
    """What experts and label files have settled, oldest first."""
    # Naming the sources lets an index pass over evaluators' votes, which are far more.
    by_people = said_under(rubric).filter(source__in=[Source.EXPERT, Source.IMPORT])
    return by_people.filter(SETTLED_WORD).order_by("pk")
