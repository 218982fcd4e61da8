"""What people found wrong with one pass, and another must have too."""

from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import Project
from batches.models import Intake, IntakeSummary
from batches.states import UNSHELVED
from checks.models import Measured
from episodes.models import Episode
from episodes.passes import IS_PASS, changed_signals, earlier_passes, has_same_tracks
from jobs.prepared import compiled
from jobs.reading_once import read_once
from judgments.models import Judgment
from rubrics.answers import Failure
from rubrics.check_ids import CheckId
from rubrics.schema import Reason, Rubric

# These say the same of one footage, whatever signals come with it.
OF_PICTURES: frozenset[CheckId] = frozenset(
    {
        *("camera_frozen", "camera_black", "torn_frame", "repeated_frames"),
        *("out_of_focus", "exposure", "low_resolution", "colours_swapped", "camera_slip"),
    }
)


@dataclass(frozen=True)
class Carried:
    """People's word on an earlier pass, and those of its failures that hold for this one."""

    earlier: Episode
    word: Judgment
    failures: tuple[Failure, ...]


def carried_to(
    episode: Episode, rubric: Rubric, word_on: Callable[[Episode], Judgment | None]
) -> Carried | None:
    """The nearest word that settles it. One that found the footage usable ends the search."""
    for earlier in earlier_passes(episode):
        if earlier.erasure_id or episode.erasure_id:
            break
        if (word := word_on(earlier)) is None:
            continue
        if failures := _Change(earlier, episode, rubric).left_of(word):
            return Carried(earlier, word, failures)
        if word.verdict != "reject":
            break
    return None


@compiled
def _rejected_passes(project: int) -> QuerySet[Intake]:
    """The later passes that people rejected, of footage whose earlier ones may still be used."""
    undropped = IntakeSummary.objects.filter(
        Q(verdict__in=["keep", IntakeSummary.PENDING], current=True)
        | Q(intake__episode__reworks__made_by__isnull=False),
        intake__episode__project=project,
        intake__episode__footage=OuterRef("episode__footage"),
        intake__episode__lt=OuterRef("episode"),
    )
    rejected = Intake.objects.filter(
        Exists(undropped),
        # Few have an original, and an index finds them.
        episode__in=Episode.objects.filter(
            IS_PASS, project=project, erasure=None, pk__in=Episode.objects.filter(original__gt=0)
        ),
        state__in=UNSHELVED,
        decision__verdict="reject",
        decision__judgment__isnull=False,
    )
    return rejected.select_related("episode__original", "rubric", "decision__judgment")


@read_once
def faulted_later(project: Project) -> set[int]:
    """The ids of the passes that share what people rejected a later one for, and of their fixes."""
    found = set()
    for intake in _rejected_passes(project.pk):
        assert intake.decision is not None
        assert intake.decision.judgment is not None
        for earlier in earlier_passes(intake.episode):
            if earlier.erasure_id:
                break
            change = _Change(intake.episode, earlier, intake.rubric.definition)
            if change.left_of(intake.decision.judgment):
                found.add(earlier.pk)
    fixed = set(found)
    while fixed:
        fixes = project.episodes.filter(made_by__intake__episode__in=fixed)
        fixed = set(fixes.values_list("pk", flat=True))
        found |= fixed
    return found


class _Change:
    """From the pass that was judged to another."""

    def __init__(self, old: Episode, new: Episode, rubric: Rubric) -> None:
        self.old, self.new, self.rubric = old, new, rubric
        self.same_tracks = has_same_tracks(old, new)

    def left_of(self, word: Judgment) -> tuple[Failure, ...]:
        """The failures that remain, if they are enough for its verdict."""
        harmful = [one for one in word.answer.failures if one.severity != "low"]
        left = tuple(filter(self._remains, harmful))
        is_whole = len(left) == len(harmful)
        if word.verdict == "reject":
            return left if is_whole or any(one.severity == "high" for one in left) else ()
        # New tracks need judging, and a pipeline may have masked or relabelled what was marked.
        is_unfixed = self.same_tracks and self._same("flags", "instruction", "captions")
        return left if word.verdict == "rework" and is_whole and is_unfixed else ()

    def _remains(self, failure: Failure) -> bool:
        reason = self.rubric.reason(failure.reason)
        if reason is None or failure.artifact in changed_signals(self.old, self.new):
            return False
        match reason.stage:
            case "tracking":
                return self.same_tracks
            case "capture":
                return self._is_of_footage(failure, reason)
            case "execution":
                return self._same("instruction") and self._is_of_footage(failure, reason)
        return False

    def _is_of_footage(self, failure: Failure, reason: Reason) -> bool:
        """Hands also seem hidden where a track is wrong, and a recording faulty where a log is."""
        if not (of_signals := set(reason.checks) - OF_PICTURES):
            return True
        stored = Measured.objects.filter(episode=self.old).values_list("assessment", flat=True)
        if (assessment := stored.first()) is None:
            return False
        is_in_picture = failure.artifact in (camera.name for camera in self.old.source.cameras)
        return is_in_picture and of_signals.isdisjoint(f["check"] for f in assessment["findings"])

    def _same(self, *fields: str) -> bool:
        old, new = self.old.description, self.new.description
        return all((old.get(field) or None) == (new.get(field) or None) for field in fields)
