"""What people found wrong with an earlier pass, and a later one cannot have mended."""

from collections.abc import Callable
from dataclasses import dataclass

from checks.models import Measured
from episodes.models import Episode
from episodes.passes import changed_signals, earlier_passes, has_same_tracks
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


class _Change:
    """From one pass to a later one."""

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
