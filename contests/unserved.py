"""Sealed episodes that we could not show to a candidate. That is no fault of the candidate's."""

import random
from collections import defaultdict

from django.db import transaction

from accounts.actions import tell
from contests.answers import ADVANCE, RoundAnswers, ask_about_sealed
from contests.models import Round
from contests.statistics.planner import plan
from episodes.digests import is_unchanged
from judgments.models import SOURCE_CHANGED, Judgment
from judgments.queries import assignments_for
from reviews.models import Pool

# With more of the sealed pool left out, a sound panel could fail for the lack of it.
MOST_LEFT_OUT = 0.1


def waits_for_gold(answered: RoundAnswers) -> bool:
    """Ask once more for what was not served, or hold the round if too much of it is missing.

    Neither depends on any answer, so the sealed pool is still tested once.
    """
    contest, faults = answered.round, answered.faults(Pool.SEALED)
    if not faults:
        return False
    asked = assignments_for(ADVANCE, contest.pk)
    first = [
        one for one in faults if asked.filter(judge=one.judge, episode=one.episode).count() == 1
    ]
    if _ask_again(answered, first):
        return True
    lost = len({one.episode_id for one in faults})
    if not _is_too_much(answered, lost):
        return False
    contest.waits_because = (
        f"Keepset could not show {lost:,} of the sealed episodes to the candidates. "
        "Put their files back or mend what the server's log names, and then try again."
    )
    contest.save(update_fields=["waits_because"])
    text = f"A round is held. {contest.waits_because}"
    tell(contest.rubric.project, text, kind="contest_waiting", key=f"{contest.pk} unserved")
    return True


@transaction.atomic
def try_again(round_id: int) -> bool:
    """Send out the episodes of a held round whose files are there. False if there are none."""
    answered = RoundAnswers(Round.objects.select_for_update().get(pk=round_id))
    return is_held(answered.round) and _ask_again(answered, answered.faults(Pool.SEALED))


def is_held(contest: Round) -> bool:
    return contest.state == Round.State.SEALED and bool(contest.waits_because)


def has_files_back(contest: Round) -> bool:
    """Looks at one missing episode, since a sweep asks every few seconds."""
    moved = [
        one for one in RoundAnswers(contest).faults(Pool.SEALED) if one.error == SOURCE_CHANGED
    ]
    return bool(moved) and is_unchanged(random.choice(moved).episode)


def _ask_again(answered: RoundAnswers, faults: list[Judgment]) -> bool:
    contest, to_ask = answered.round, defaultdict(list)
    for fault in faults:
        if is_unchanged(fault.episode):
            to_ask[fault.judge].append(fault.episode)
    if not to_ask:
        return False
    for entry in answered.admitted:
        if episodes := to_ask[entry.version.digest]:
            ask_about_sealed(entry, episodes, contest)
    contest.waits_because = ""
    contest.save(update_fields=["waits_because"])
    told = contest.rubric.project.notices.filter(kind="contest_waiting")
    told.filter(key=f"{contest.pk} unserved").delete()
    return True


def _is_too_much(answered: RoundAnswers, lost: int) -> bool:
    """Whether over a tenth is missing, or a side that the whole pool could prove no longer can."""
    served, whole = answered.examples(Pool.SEALED), answered.examples(Pool.SEALED, whole=True)
    now, before = (plan(gold, answered.terms, labelled=len(gold)) for gold in (served, whole))
    return (
        lost > MOST_LEFT_OUT * len(whole)
        or (before.enough and not now.enough)
        or (not before.gold_keeps.more and now.gold_keeps.more > 0)
    )
