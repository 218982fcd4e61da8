"""Changing a rubric's tuning, comparing two rubrics' tuning, and saying it in words."""

from collections.abc import Iterable
from decimal import ROUND_FLOOR, Decimal
from math import isfinite

from rubrics.check_ids import CheckId
from rubrics.measuring import CheckSettings, Tuning
from rubrics.schema import Rubric
from rubrics.thresholds import THRESHOLDS

LEVELS = {"flag": "flags", "note": "only makes notes", "silent": "is silent"}


def with_tuning(rubric: Rubric, tuning: Iterable[Tuning]) -> Rubric:
    """The rubric with this tuning in place of its own. Raises if a file could not say the same."""
    checks = CheckSettings.model_validate({**dict(rubric.checks), "tuning": tuple(tuning)})
    return rubric.model_copy(update={"checks": checks})


def retuned(rubric: Rubric, check: CheckId, stream: str | None, new: Tuning | None) -> Rubric:
    """The rubric with one check's tuning on one stream replaced, or with None removed."""
    places: dict[tuple[CheckId, str | None], Tuning | None]
    places = {(one.check, one.stream): one for one in rubric.checks.tuning}
    # A threshold would do nothing under a quieter level that is set for all streams.
    if new and stream and not new.level and rubric.checks.tuning_of(check, None).level != "flag":
        new = new.model_copy(update={"level": "flag"})
    places[check, stream] = new
    return with_tuning(rubric, filter(None, places.values()))


def differs_only_in_tuning(old: Rubric, new: Rubric) -> bool:
    return with_tuning(old, new.checks.tuning) == new


def quietened(old: Rubric, new: Rubric) -> set[CheckId] | None:
    """The checks that may lose flags under the new rubric. None if more than that may change."""
    if not differs_only_in_tuning(old, new):
        return None
    checks = set()
    for one in (*old.checks.tuning, *new.checks.tuning):
        before, after = (each.checks.tuning_of(one.check, one.stream) for each in (old, new))
        if _flags_more(after, than=before):
            return None
        if (before.level, before.threshold) != (after.level, after.threshold):
            checks.add(one.check)
    return checks


def left_out(old: Rubric, new: Rubric) -> list[Tuning]:
    """The old rubric's tuning of which the new one says nothing."""
    places = {(one.check, one.stream) for one in new.checks.tuning}
    return [one for one in old.checks.tuning if (one.check, one.stream) not in places]


def just_beyond(check: CheckId, size: float | None) -> float | None:
    """The nearest threshold of two figures at which a finding of this size is no flag."""
    if not size or not isfinite(size):
        return None
    exact = Decimal(repr(size))
    step = Decimal(1).scaleb(exact.adjusted() - 1)
    rounded = exact.quantize(step, ROUND_FLOOR)
    return float(rounded if THRESHOLDS[check].is_floor else rounded + step)


def in_words(tuning: Tuning) -> str:
    """What it has its check do, as in `idle flags from 10 (seconds in which nothing moves)`."""
    where = f" on {tuning.stream}" if tuning.stream else ""
    if tuning.threshold is None or tuning.level in ("note", "silent"):
        return f"{tuning.check} {LEVELS[tuning.level or 'flag']}{where}"
    threshold = THRESHOLDS[tuning.check]
    side = "under" if threshold.is_floor else "from"
    return f"{tuning.check} flags {side} {tuning.threshold:g} ({threshold.means}){where}"


def _flags_more(tuning: Tuning, *, than: Tuning) -> bool:
    if tuning.level != "flag" or than.level != "flag":
        return tuning.level == "flag"
    if tuning.threshold == than.threshold:
        return False
    threshold = THRESHOLDS[tuning.check]
    new, old = (one.threshold or threshold.default for one in (tuning, than))
    return new > old if threshold.is_floor else new < old
