"""The page that compares two passes of one footage."""

from collections import Counter
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse

from batches.models import IntakeSummary
from batches.readers import Reader
from checks.findings import Finding
from episodes.models import Episode
from episodes.passes import changed_signals, has_same_tracks, passes_of
from web.episodes.detail import EpisodeDetail, detail_of
from web.player import Mark, failure_marks, player_for
from web.tabs import render_tab


@dataclass(frozen=True)
class Side:
    number: int
    summary: IntakeSummary
    detail: EpisodeDetail
    marks: list[Mark]
    player: dict[str, Any] | None

    @property
    def episode(self) -> Episode:
        return self.summary.intake.episode


def submitted_passes(episode: Episode) -> list[Episode]:
    """Those of its footage that have a page."""
    found = [] if episode.erasure_id else passes_of(episode)
    return [one for one in found if not one.erasure_id and one.intakes.exists()]


def compare(request: HttpRequest, project_id: UUID, digest: str) -> HttpResponse:
    reader = Reader.of(request, project_id)
    passes = submitted_passes(reader.summary_of(digest).intake.episode)
    digests = [one.digest for one in passes]
    if digest not in digests or len(digests) < 2:
        raise Http404
    at = digests.index(digest)
    other = request.GET.get("with") or digests[at - 1 if at else 1]
    if other == digest or other not in digests:
        raise Http404
    summaries = [reader.summary_of(one) for one in digests]
    # The verdict on one pass would sway a blind review of another.
    blind = any(reader.is_blind_to(one) for one in summaries if one.current)
    old, new = (
        _side(reader, place + 1, summaries[place], blind=blind)
        for place in sorted((at, digests.index(other)))
    )
    context = {
        "sides": [old, new],
        "players": [old.player, new.player],
        "blind": blind,
        "digest": digest,
        "others": [(n + 1, one, one == other) for n, one in enumerate(digests) if n != at],
        "number": at + 1,
        "instruction": new.episode.description.get("instruction"),
        "signals": list(changed_signals(old.episode, new.episode)),
        "same_tracks": has_same_tracks(old.episode, new.episode),
        "fields": _changed_fields(old.detail.metadata, new.detail.metadata),
        "flags": _changed_flags(old.detail.findings, new.detail.findings),
        "measured": all(side.summary.badness is not None for side in (old, new)),
    }
    return render_tab(request, reader.project, "web/episodes/passes.html", context)


def _side(reader: Reader, number: int, summary: IntakeSummary, *, blind: bool) -> Side:
    intake, detail = summary.intake, detail_of(reader, summary, blind=blind)
    marks = failure_marks(detail.failures)
    plays = summary.badness is not None and not intake.episode.replaced
    player = player_for(intake.episode, intake.rubric, marks) if plays else None
    return Side(number, summary, detail, marks, player)


def _changed_fields(old: dict[str, str], new: dict[str, str]) -> list[tuple[str, str, str]]:
    both = ((name, old.get(name, ""), new.get(name, "")) for name in sorted(old | new))
    return [(name, before, after) for name, before, after in both if before != after]


def _changed_flags(old: list[Finding], new: list[Finding]) -> list[tuple[str, int, int]]:
    """Each check that flags one pass more often than the other, with both counts."""
    before, after = (Counter(f.check for f in one if f.level == "flag") for one in (old, new))
    checks = sorted(before | after)
    return [(one, before[one], after[one]) for one in checks if before[one] != after[one]]
