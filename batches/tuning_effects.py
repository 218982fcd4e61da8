"""What a change of tuning would do to the flags and the gates of episodes that are measured."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

from django.db.models import Q, QuerySet

from batches.gates import apply_gates
from batches.models import Batch, Decision, Intake, IntakeSummary
from batches.summaries import flagged_by
from checks.findings import Assessment, Finding
from checks.queries import assessment_of, needs_measuring, with_measured
from episodes.models import Episode
from jobs.planning import unindexed
from rubrics.check_ids import CheckId
from rubrics.retuning import quietened
from rubrics.schema import Rubric

# Of the episodes that gates decided, and again of the others.
MOST_READ = 300
# Some settings mean running the checks again, where findings are otherwise only read.
MOST_REASSESSED = 30
EXAMPLES = 3


@dataclass
class Effect:
    """One thing that would happen to some episodes."""

    episodes: float = 0
    flags: float = 0
    examples: list[tuple[Episode, Finding]] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.episodes)

    def add(self, episode: Episode, flags: Sequence[Finding], weight: float) -> None:
        if flags:
            self.episodes += weight
            self.flags += weight * len(flags)
            if len(self.examples) < EXAMPLES:
                self.examples.append((episode, flags[0]))


@dataclass
class Effects:
    """Counts are exact if every episode that could change was read, and else scaled up."""

    concerned: int = 0
    read: int = 0
    lost: Effect = field(default_factory=Effect)
    gained: Effect = field(default_factory=Effect)
    # The check's flags that stay.
    kept: Effect = field(default_factory=Effect)
    # A gate decided them, and none would.
    reopened: Effect = field(default_factory=Effect)
    # They would pass the gate that decided them, and fail another.
    still_gated: Effect = field(default_factory=Effect)
    # No person has decided them, and a gate would.
    newly_gated: Effect = field(default_factory=Effect)
    # Those on which the check has flags now.
    streams: set[str] = field(default_factory=set)
    # An earlier release measured some, and judging them again measures them again.
    has_outdated: bool = False

    @property
    def is_exact(self) -> bool:
        return self.read == self.concerned


def effects_of(draft: Rubric, check: CheckId, batches: Sequence[Batch]) -> Effects:
    """What judging these batches under the draft would change."""
    effects = Effects()
    if not batches:
        return effects
    rubrics = {batch.rubric_id: batch.rubric.definition for batch in batches}
    is_quick = all(one.checks.only_filters for one in (draft, *rubrics.values()))
    rows = sorted(_concerned(draft, check, batches).values_list("pk", "decided_by"))
    # Gates' decisions may be few among many, and are what a change is most likely to be about.
    for by_gate in (True, False):
        ids = [pk for pk, by in rows if (by == Decision.By.GATE) == by_gate]
        sample = Random(0).sample(ids, min(len(ids), MOST_READ if is_quick else MOST_REASSESSED))
        effects.concerned += len(ids)
        effects.read += len(sample)
        for intake in _intakes(sample):
            _compare(
                effects, intake, rubrics[intake.rubric_id], draft, check, len(ids) / len(sample)
            )
    return effects


def _concerned(draft: Rubric, check: CheckId, batches: Sequence[Batch]) -> QuerySet[IntakeSummary]:
    checks: set[CheckId] = {check}
    summaries = IntakeSummary.objects.filter(
        unindexed(Q(batch__in=batches)),
        project=batches[0].rubric.project_id,
        current=True,
        badness__isnull=False,
    )
    for version in {batch.rubric for batch in batches}:
        if (quieter := quietened(version.definition, draft)) is None:
            return summaries
        checks |= quieter
    return summaries.filter(Q(*map(flagged_by, checks), Q(flags=None), _connector=Q.OR))


def _intakes(ids: list[int]) -> QuerySet[Intake]:
    intakes = Intake.objects.filter(pk__in=ids, episode__measured__isnull=False)
    light = with_measured(intakes.select_related("summary")).defer("episode__files")
    return light.order_by("summary__name")


def _compare(
    effects: Effects, intake: Intake, old: Rubric, new: Rubric, check: CheckId, weight: float
) -> None:
    episode, decided_by = intake.episode, intake.summary.decided_by
    before, after = assessment_of(episode, old), assessment_of(episode, new)
    had, has = _flags(before), _flags(after)
    lost, gained = list((had - has).elements()), list((has - had).elements())
    effects.lost.add(episode, lost, weight)
    effects.gained.add(episode, gained, weight)
    effects.kept.add(episode, [one for one in (had & has).elements() if one.check == check], weight)
    effects.streams.update(one.stream for one in had if one.check == check and one.stream)
    effects.has_outdated = effects.has_outdated or needs_measuring(episode)

    failed, fails = apply_gates(before, old).failed, apply_gates(after, new).failed
    if decided_by == Decision.By.GATE:
        passed = {gate.check for gate in failed if gate not in fails}
        cause = [one for one in lost if one.check in passed]
        (effects.still_gated if fails else effects.reopened).add(episode, cause, weight)
    elif decided_by in ("", Decision.By.PANEL) and not failed:
        tripped = {gate.check for gate in fails}
        effects.newly_gated.add(episode, [one for one in gained if one.check in tripped], weight)


def _flags(assessment: Assessment) -> Counter[Finding]:
    return Counter(finding for finding in assessment.findings if finding.level == "flag")
