"""What `keepset check` found, and the three ways in which it tells of it. No Django."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any

from checks.findings import Assessment, Finding
from checks.habits import ruins
from checks.rank import badness, worst_first
from episodes.formats import Episode, roles


@dataclass(frozen=True)
class Entry:
    episode: Episode
    assessment: Assessment
    rank: int
    own: list[Finding]
    """Its findings, less those that are said of the whole dataset."""
    not_read: str = ""

    @property
    def own_flags(self) -> list[Finding]:
        return [finding for finding in self.own if finding.level == "flag"]

    @property
    def flags(self) -> list[Finding]:
        return [finding for finding in self.assessment.findings if finding.level == "flag"]


@dataclass(frozen=True)
class Tally:
    """The episodes that one check touched at one level, with the worst as an example."""

    level: str
    check: str
    entries: list[Entry]
    example: Finding


@dataclass(frozen=True)
class Report:
    title: str
    entries: list[Entry]
    findings: list[Finding]

    @classmethod
    def of(
        cls,
        title: str,
        episodes: Sequence[Episode],
        assessments: Sequence[Assessment],
        findings: list[Finding],
        not_read: Sequence[str],
    ) -> "Report":
        ranks = {index: rank for rank, index in enumerate(worst_first(assessments), start=1)}
        said = {(finding.check, finding.stream) for finding in findings}
        entries = []
        for index, (episode, found) in enumerate(zip(episodes, assessments, strict=True)):
            own = [f for f in found.findings if not (f.habit and (f.check, f.stream) in said)]
            entries.append(Entry(episode, found, ranks[index], own, not_read[index]))
        return cls(title, entries, findings)

    @cached_property
    def worst_first(self) -> list[Entry]:
        return sorted(self.entries, key=lambda entry: entry.rank)

    @property
    def flagged(self) -> list[Entry]:
        return [entry for entry in self.worst_first if entry.flags]

    @property
    def not_read(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.not_read]

    @property
    def dataset_flags(self) -> int:
        return sum(finding.level == "flag" for finding in self.findings)

    @property
    def noted(self) -> int:
        return sum(bool(e.own) and not (e.flags or e.not_read) for e in self.entries)

    @property
    def clean(self) -> int:
        return sum(not (entry.own or entry.flags or entry.not_read) for entry in self.entries)

    @property
    def ruinous(self) -> list[str]:
        """The checks that find nearly all of the dataset unfit to train on."""
        return list(dict.fromkeys(f.check for f in self.findings if f.habit and ruins(f)))

    @property
    def length(self) -> timedelta:
        return timedelta(seconds=round(sum(e.assessment.duration_s or 0 for e in self.entries)))

    def by_check(self) -> list[Tally]:
        tallies: dict[tuple[str, str], Tally] = {}
        for entry in self.worst_first:
            firsts = {(f.level, f.check): f for f in reversed(entry.own)}
            for key, finding in firsts.items():
                tallies.setdefault(key, Tally(*key, [], finding)).entries.append(entry)
        return sorted(tallies.values(), key=lambda t: (t.level, -len(t.entries), t.check))

    def not_assessed(self) -> list[tuple[bool, int, list[str], str]]:
        """Whether they should have run, for how many episodes, which checks, and why not."""
        counts = Counter(
            skipped for e in self.entries for skipped in dict.fromkeys(e.assessment.not_assessed)
        )
        groups: dict[tuple[bool, int, str], list[str]] = {}
        for skipped, count in counts.items():
            groups.setdefault((skipped.applies, count, skipped.why), []).append(skipped.check)
        rows = [(applies, count, checks, why) for (applies, count, why), checks in groups.items()]
        return sorted(rows, key=lambda row: (not row[0], -row[1]))

    def streams(self) -> list[tuple[str, str]]:
        """Each stream with the role that it was taken to have."""
        pairs = (pair for entry in self.entries for pair in roles.describe(entry.episode).items())
        return list(dict.fromkeys(pairs))

    def as_json(self) -> dict[str, Any]:
        return {
            "episodes": [
                {
                    "episode": entry.episode.name,
                    "rank": entry.rank,
                    "badness": badness(entry.assessment),
                    "not_read": entry.not_read or None,
                    "streams": roles.describe(entry.episode),
                    **entry.assessment.model_dump(mode="json"),
                }
                for entry in self.entries
            ],
            "findings": [finding.model_dump(mode="json") for finding in self.findings],
        }
