"""What nearly all episodes of a rig share. It is said once, and worse episodes stay flagged."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from pydantic import Field

from checks.findings import Assessment, Finding
from checks.rank import LOST, gravity
from checks.relative.usual import Usual
from checks.tuning import size
from episodes.formats.stored import Stored
from rubrics.check_ids import CheckId
from rubrics.measuring import Tuning
from rubrics.thresholds import THRESHOLDS

FEWEST = 3
NEARLY_ALL = 0.8
# An episode is worse than the habit from this many times its median, and this many deviations.
WORSE, DEVIATIONS = 1.5, 3.0
# A difference in the share of an episode that is affected, under which nobody would care.
SLIGHT_SHARE = 0.1
# Counts of findings scatter as their square root does, and a few more are chance.
SLIGHT_COUNT = 4
RUINOUS: frozenset[CheckId] = LOST | {"camera_black", "camera_frozen", "duplicate_episode"}
"""These leave nothing to train on, so each episode keeps its flag however many share it."""


class Kind(NamedTuple):
    """Findings are of a kind if they have one cause, as far as their words tell."""

    check: CheckId
    stream: str | None
    remedy: str
    is_sure: bool


class Habit(Stored):
    kind: Kind
    finding: Finding = Field(description="What is said of the dataset")
    count: int = Field(description="The episodes that show it")
    channels: list[str] = Field(description="Those in which it usually shows")
    size_limit: float | None = Field(description="Beyond it, in the threshold's unit, is worse")
    share_limit: float = Field(description="More of an episode than this is worse")
    count_limit: float | None = Field(None, description="More findings than this are worse")

    @property
    def ruins(self) -> bool:
        return ruins(self.finding)

    def covers(self, findings: Sequence[Finding], duration_s: float | None) -> bool:
        """Whether an episode with these findings of the habit's kind is no worse than the rest."""
        if _share(findings, duration_s) > self.share_limit:
            return False
        if self.count_limit and len(findings) > self.count_limit:
            return False
        if not all(set(finding.channels) <= set(self.channels) for finding in findings):
            return False
        worst = _worst_size(findings)
        if worst is None or self.size_limit is None:
            return True
        return not THRESHOLDS[self.kind.check].is_met(worst, self.size_limit)


def habits_of(assessments: Sequence[Assessment]) -> list[Habit]:
    """The habits of these episodes, gravest first."""
    shown: dict[Kind, list[tuple[list[Finding], float | None]]] = defaultdict(list)
    blind: Counter[CheckId] = Counter()
    for assessment in assessments:
        for kind, findings in _by_kind(assessment.findings).items():
            shown[kind].append((findings, assessment.duration_s))
        skipped = {one.check for one in assessment.not_assessed}
        blind.update(skipped - {finding.check for finding in assessment.findings})
    habits = []
    for kind, episodes in shown.items():
        assessed = len(assessments) - blind[kind.check]
        if len(episodes) >= max(FEWEST, NEARLY_ALL * assessed, len(assessments) / 2):
            habits.append(_habit(kind, episodes, assessed))
    return sorted(habits, key=lambda habit: _gravest_first(habit.finding))


def beside(
    assessment: Assessment,
    habits: Iterable[Habit],
    *,
    gated: Collection[CheckId] = (),
    tuning: Iterable[Tuning] = (),
) -> Assessment:
    """Mark the findings that only repeat a habit, as notes unless they are ruinous or `gated`."""
    by_kind, usual = _by_kind(assessment.findings), set[Finding]()
    standing = {*RUINOUS, *gated}
    chosen = {(one.check, one.stream) for one in tuning if one.threshold}
    for habit in habits:
        if (own := by_kind.get(habit.kind)) and habit.covers(own, assessment.duration_s):
            check, stream = habit.kind[:2]
            is_asked_for = check in standing or chosen & {(check, None), (check, stream)}
            # A note on the dataset cannot speak for a flag that must be heard.
            speaks = habit.finding.level == "flag" or not is_asked_for
            usual.update(one for one in own if speaks or one.level == "note")
    if not usual:
        return assessment
    findings = [
        _habitual(finding, stands=finding.check in standing) if finding in usual else finding
        for finding in assessment.findings
    ]
    return assessment.model_copy(
        update={"findings": sorted(findings, key=lambda finding: finding.level != "flag")}
    )


def said_once(findings: Iterable[Finding], habits: Iterable[Habit]) -> list[Finding]:
    """What there is to say of a dataset: its own findings and its habits, the ruinous first."""
    own = list(dict.fromkeys(findings))
    shared = [habit.finding for habit in habits]
    unsaid = [one for one in shared if not any(_says(finding, one) for finding in own)]
    return sorted([*own, *unsaid], key=_gravest_first)


def ruins(finding: Finding) -> bool:
    return finding.level == "flag" and finding.check in RUINOUS


def _says(own: Finding, shared: Finding) -> bool:
    is_there = own.stream is not None and (own.check, own.stream) == (shared.check, shared.stream)
    return is_there and gravity(own) >= gravity(shared)


def _gravest_first(finding: Finding) -> tuple[bool, int]:
    return not ruins(finding), -gravity(finding)


def _habitual(finding: Finding, *, stands: bool) -> Finding:
    return finding.model_copy(update={"habit": True, "level": finding.level if stands else "note"})


def _by_kind(findings: Iterable[Finding]) -> dict[Kind, list[Finding]]:
    grouped = defaultdict(list)
    for finding in findings:
        remedy = re.sub(r"\d+(\.\d+)?", "", finding.remedy)
        grouped[Kind(finding.check, finding.stream, remedy, _is_sure(finding))].append(finding)
    return grouped


def _is_sure(finding: Finding) -> bool:
    """A note is either too small for a flag, or large enough and in doubt."""
    if finding.level == "flag" or (measured := size(finding)) is None:
        return finding.level == "flag"
    threshold = THRESHOLDS[finding.check]
    return not threshold.is_met(measured, threshold.default)


def _habit(kind: Kind, episodes: list[tuple[list[Finding], float | None]], assessed: int) -> Habit:
    worst = sorted((max(findings, key=_badness) for findings, _ in episodes), key=_badness)
    typical = worst[(len(worst) - 1) // 2]
    sizes = [each for finding in worst if (each := size(finding)) and math.isfinite(each)]
    shares = Usual.of([_share(findings, duration_s) for findings, duration_s in episodes])
    counts = Usual.of([len(findings) for findings, _ in episodes])
    often = max(2, len(episodes) / 4)
    seen_in = Counter(
        channel
        for findings, _ in episodes
        for channel in {name for finding in findings for name in finding.channels}
    )
    count = "All" if len(episodes) == assessed else f"{len(episodes):,} of"
    words = f"{typical.message} {count} {assessed:,} episodes are like this."
    whole = {"message": words, "start_s": None, "end_s": None, "file": None, "habit": True}
    return Habit(
        kind=kind,
        finding=typical.model_copy(update=whole),
        count=len(episodes),
        channels=sorted(name for name, times in seen_in.items() if times >= often),
        size_limit=_size_limit(kind.check, Usual.of(sizes)) if sizes else None,
        share_limit=max(_limit(shares), shares.median + SLIGHT_SHARE),
        count_limit=max(_limit(counts), counts.median + SLIGHT_COUNT * math.sqrt(counts.median)),
    )


def _limit(usual: Usual) -> float:
    return round(max(WORSE * usual.median, usual.median + DEVIATIONS * usual.spread), 4)


def _size_limit(check: CheckId, usual: Usual) -> float:
    return round(usual.median / WORSE, 4) if THRESHOLDS[check].is_floor else _limit(usual)


def _badness(finding: Finding) -> tuple[bool, float]:
    measured = size(finding) or 0
    is_floor = finding.check in THRESHOLDS and THRESHOLDS[finding.check].is_floor
    return finding.level == "flag", -measured if is_floor else measured


def _worst_size(findings: Sequence[Finding]) -> float | None:
    return size(max(findings, key=_badness))


def _share(findings: Sequence[Finding], duration_s: float | None) -> float:
    return min(1.0, sum(finding.share(duration_s) for finding in findings))
