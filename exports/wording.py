"""A round's result, and a batch's state, in plain words."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from math import ceil

from django.db.models import Count, Q, QuerySet

from audits.queries import Misses, alarms_in, gate_misses_by_batch, panel_misses
from batches.automation import gold_of, plan_for
from batches.models import Batch, Intake
from batches.panels.progress import last_choice, opens_sealed, progress_of, readiness, why_due
from contests.answers import RoundAnswers
from contests.certifying import BUILDER_RUN_CAVEAT
from contests.models import Panel, Round, Voiding
from contests.queries import (
    certificate_covers,
    is_choosing,
    members_of,
    rounds_deciding,
    seat_state,
    serving_panel,
    why_void,
)
from contests.seating import seating
from contests.statistics.certificates import Bound, Estimate, Qualified
from contests.statistics.confidence import about_confidence
from contests.statistics.pools import GOLD_KEEPS
from contests.statistics.qualifying import GROWTH, POOLED
from contests.unserved import is_held
from evaluators.ledger import Spent
from exports.certified import exactly
from jobs.prepared import compiled
from reviews.models import Review
from rubrics.fields import titled
from rubrics.models import RubricVersion

ONLY_ESTIMATES = (
    "These are estimates, and claim nothing: its decisions are unproved until a release."
)
UNPROVED_HERE = "It serves here as a qualified panel: its decisions are unproved until a release."
QUALIFYING: dict[str, str] = {
    Round.State.VOTING: "A qualifying round is under way: evaluators are judging held-back gold.",
    Round.State.UNCHANGED: "The same panel has qualified again.",
    Round.State.CANCELLED: "A qualifying round was cancelled, and seated nobody.",
    Round.State.NOBODY_QUALIFIED: (
        "Nobody qualified: on held-back gold, no panel was far enough within the ceilings. "
        "Experts decide until one is."
    ),
}
# Where a release's statement, the planner and an entry bar name a class by its id.
CLASS_ID = re.compile(r"(delivery with failure|more of class|episodes of class) (\w[\w.-]*)")


def with_titles(text: str) -> str:
    """Signed or stored sentences as a page shows them: with each class's title for its id."""
    return CLASS_ID.sub(lambda found: f"{found[1]} {titled(found[2])}", text)


def percent(share: float) -> str:
    """A share as a percentage, rounded up, since these are bounds."""
    return f"{ceil(round(share * 1000, 6)) / 10:g}%"


def about_automation(batch: Batch, *, plan: bool = True) -> list[str]:
    """Who decides a batch, and what was recalled. With a `plan`, also what a panel waits for.

    A plan reads all the gold.
    """
    panel = serving_panel(batch.rubric, batch.population)
    lines = _about_deciding(batch, panel, plan=plan, describe=about_panel)
    return lines + _about_recalls([batch])[batch.pk]


def about_batch(batch: Batch) -> list[str]:
    """Who decides a batch, what was recalled, and what audits found."""
    return about_batches([batch])[batch]


def about_batches(batches: Sequence[Batch]) -> dict[Batch, list[str]]:
    """As `about_batch`. Most share a panel, which is looked up and described once."""
    named = {batch.population for batch in batches}
    if len(named) > 1:
        # A population that no round names is served as any other is.
        named = set(Round.objects.filter(population__in=named).values_list("population", flat=True))
    serving, describe, audits = cache(serving_panel), cache(about_panel), cache(_about_audits)
    recalls, gates, found = _about_recalls(batches), gate_misses_by_batch(batches), {}
    for batch in batches:
        panel = serving(batch.rubric, batch.population if batch.population in named else "")
        deciding = _about_deciding(batch, panel, plan=False, describe=describe)
        found[batch] = (
            deciding + recalls[batch.pk] + audits(panel) + _about_gates(gates.get(batch.pk))
        )
    return found


def _about_deciding(
    batch: Batch, panel: Panel | None, *, plan: bool, describe: Callable[..., list[str]]
) -> list[str]:
    if panel:
        again = is_choosing(batch.rubric, batch.population)
        # A qualified panel is the same to every batch.
        ours = None if panel.round.qualifying else batch
        return describe(panel, ours) + ["The panel is being chosen again."] * again
    rounds = rounds_deciding(batch.rubric, batch.population)
    if unfinished := list(rounds.filter(record=None)):
        return [line for held in unfinished for line in about_round(held)]
    last = rounds.exclude(state=Round.State.UNCHANGED).order_by("record_id").last()
    return (about_round(last) if last else []) + (_about_plan(batch) if plan else [])


def _about_plan(batch: Batch) -> list[str]:
    """A certificate's cost is told only to those who have asked for one."""
    rubric = batch.rubric
    lines = about_readiness(rubric)
    if rubric.definition.gold.scope == "groups" or not opens_sealed(rubric):
        lines += ["For a certificate:", *plan_for(batch, gold_of(batch)).describe()]
    return lines


def about_readiness(rubric: RubricVersion) -> list[str]:
    """How many more labels the next qualifying round waits for."""
    ready = readiness(rubric)
    if ready.lacking:
        lacks = " and ".join(
            f"{more} more {'that experts keep' if name == GOLD_KEEPS else f'of class {name}'}"
            for name, more in ready.lacking.items()
        )
        when = f"after about {_labels(ready.labels)}" if ready.labels else "once there is gold"
        return [
            f"A panel can qualify {when}. Of held-back examples, it needs {lacks}.",
            "Experts' labels become gold, as do labels given with --gold.",
        ]
    last, progress = last_choice(rubric), progress_of(rubric.project)
    if last is None or why_due(rubric, progress):
        return ["There is gold enough for a qualifying round, which Keepset holds by itself."]
    more = max(ceil(GROWTH * (last.labels_then or 0)) - progress.labels, 1)
    return [f"Keepset tries again after {_labels(more)}, or sooner with those of another batch."]


def _labels(count: int) -> str:
    return f"{count:,} more label{'s' * (count != 1)}"


def about_panel(panel: Panel, batch: Batch | None = None) -> list[str]:
    """Who sits on a panel, what its round found, and what that proves of this batch."""
    members = members_of(panel)
    names = ", ".join(version.name for version in members)
    if isinstance(panel.selection, Qualified):
        lines = [f"Qualified panel: {names}.", *_about_sides(panel), ONLY_ESTIMATES]
    elif batch and not _covers(panel, batch):
        lines = [f"Panel: {names}. Its certificate does not cover this batch.", UNPROVED_HERE]
    else:
        lines = [f"Certified panel: {names}.", *_about_sides(panel), confidence_of(panel)]
        lines.append(f"The certificate covers {_covered(panel)}.")
        if any(version.builder_run for version in members):
            lines.append(BUILDER_RUN_CAVEAT)
    return lines + about_seats(panel)


def _covers(panel: Panel, batch: Batch) -> bool:
    """Whether its certificate covers any of a batch. One episode with a session stands for all."""
    in_sessions = batch.intakes.exclude(episode__group="").first() or batch.intakes.first()
    return in_sessions is not None and certificate_covers(
        panel, in_sessions.episode, batch.rubric, batch.population
    )


def _covered(panel: Panel) -> str:
    if panel.round.population or panel.lacks_sessions:
        return "this batch"
    return "later batches too, where episodes name their session"


def _about_sides(panel: Panel) -> list[str]:
    found, ceilings = panel.selection, panel.round.rubric.definition.ceilings
    lines = []
    for name, rate in found.false_accepts.items():
        kind = "with a critical failure" if name == POOLED else f"of class {titled(name)}"
        lines.append(f"It kept {_missed(rate, kind, ceilings.false_accept)}.")
    if found.quorums.keep is None:
        lines.append("It may not keep: that stays with experts.")
    if drops := found.false_drops:
        lines.append(f"It dropped {_missed(drops, 'that gold keeps', ceilings.false_drop)}.")
    else:
        lines.append("It may not drop: that stays with experts.")
    return lines


def _missed(rate: Bound | Estimate, kind: str, ceiling: float) -> str:
    seen = f"{rate.misses} of {rate.n}"
    if isinstance(rate, Bound):
        return f"{seen} sealed episodes {kind}, which certifies at most {exactly(ceiling)}"
    estimate = f"an estimated {percent(rate.rate)}, for a ceiling of {exactly(ceiling)}"
    return f"{seen} held-back episodes {kind}: {estimate}"


def confidence_of(panel: Panel) -> str:
    quorums, risk = panel.selection.quorums, panel.round.rubric.definition.ceilings.risk
    return about_confidence(risk, keeps=bool(quorums.keep), drops=bool(quorums.drop))


def about_seats(panel: Panel) -> list[str]:
    """What has changed in the panel since it was seated."""
    left, chosen = seating(panel), panel.selection.quorums
    lines = [
        f"The builder of {seat.version.name} has left, so its seat is empty."
        if seat.builder_left
        else f"Audits have unseated {seat.version.name}."
        for seat in left.unseated
    ]
    for side, quorum, now, off in (
        ("keep", chosen.keep, left.quorums.keep, panel.keep_off_id),
        ("drop", chosen.drop, left.quorums.drop, panel.drop_off_id),
    ):
        if quorum and not now:
            why = "audits found it above your ceiling" if off else "too few seats are left"
            lines.append(f"The panel may no longer {side}: {why}.")
    if left.unseated and left.decides:
        lines.append("The other seats serve on, under the same quorums.")
    return lines


def why_not_serving(panel: Panel) -> str:
    """Why a panel gets no work, or empty while any of its seats does."""
    reasons = [seat_state(seat)[1] for seat in panel.seats.filter(unseated=None).order_by("pk")]
    if not reasons:
        return f"{why_void(panel)}."
    return reasons[0] if all(reasons) else ""


@compiled
def _recalls_by_batch(project_id: int) -> QuerySet[Intake, tuple[int, int, int, int]]:
    """Its id, its recalls after an alarm, those of them that wait, and those that a void left."""
    recalled = alarms_in(project_id).values("recalled")
    voidings = Voiding.objects.filter(panel__round__rubric__project=project_id)
    voided = voidings.filter(cause=Voiding.Cause.GOLD_CORRECTED).values("panel")
    disproved = Intake.objects.filter(panel__in=voided).values("pk")
    either = Intake.objects.filter(pk__in=disproved.union(recalled))
    is_recalled, is_left = Q(pk__in=recalled), Q(decision=None)
    return either.values_list("batch").annotate(
        recalls=Count("pk", filter=is_recalled),
        left=Count("pk", filter=is_recalled & is_left),
        void=Count("pk", filter=is_left & Q(panel__in=voided, sent_for=Review.Purpose.RECALL)),
    )


def _about_recalls(batches: Sequence[Batch]) -> dict[int, list[str]]:
    """By batch id, for batches of one project."""
    found: dict[int, list[str]] = defaultdict(list)
    counts = _recalls_by_batch(batches[0].rubric.project_id) if batches else []
    for batch, recalled, left, void in counts:
        if recalled:
            waiting = f"Still with experts: {left:,}."
            found[batch].append(f"Decisions recalled after an alarm: {recalled:,}. {waiting}")
        if void:
            why = "Recalled because their certificate is void"
            found[batch].append(f"{why}, and still with experts: {void:,}.")
    return found


def about_round(contest: Round) -> list[str]:
    """How a round stands, if no panel of it serves."""
    if contest.state in (Round.State.CERTIFIED, Round.State.QUALIFIED):
        why = why_void(contest.panel) or "A later round has replaced the panel"
        return [*about_seats(contest.panel), f"{why}, so it must qualify again."]
    if contest.qualifying:
        return [QUALIFYING[contest.state]]
    if contest.state == Round.State.GOLD_SPENT:
        return ["Another round opened the sealed gold first."]
    if contest.state == Round.State.CANCELLED:
        return ["The contest was cancelled, and certified nobody."]
    if contest.state == Round.State.OPEN:
        return [f"The contest {contest.name} is taking entries."]
    if contest.state == Round.State.WAITING:
        return [f"The contest {contest.name} has closed, and waits for you on the Contests page."]
    if is_held(contest):
        return [f"A round is held. {contest.waits_because}"]
    if contest.state != Round.State.NOBODY_QUALIFIED:
        return ["A round is under way."]
    if not (entries := RoundAnswers(contest).candidates):
        return ["Nobody qualified: no entry was scored."]
    barred = [
        f"{entry.version.name}: {with_titles(bar)}"
        for entry in entries
        for bar in entry.failed_bars
    ]
    if all(entry.failed_bars for entry in entries):
        return ["Nobody qualified: no evaluator cleared the entry bars.", *barred]
    return [
        "Nobody qualified: no panel proved the ceilings on sealed gold, which is now spent.",
        *barred,
    ]


def _about_audits(panel: Panel | None) -> list[str]:
    lines = []
    for name, count in sorted(panel_misses(panel).items()) if panel else []:
        drops = name == GOLD_KEEPS
        did, kind = ("drop", "that experts kept") if drops else ("keep", f"of class {titled(name)}")
        lines.append(f"In audits, the panel would {did} {count.missed} of {count.audited} {kind}.")
    return lines


def _about_gates(gates: Misses | None) -> list[str]:
    if gates is None:
        return []
    return [f"In audits, experts kept {gates.missed} of {gates.audited} that gates drop."]


def about_spending(spend: Spent) -> str:
    tokens = f"{spend.input_tokens:,} tokens in and {spend.output_tokens:,} out"
    cost = "" if spend.unpriced_calls == spend.calls else f", ${spend.usd:,.2f}"
    if cost and spend.unpriced_calls:
        cost += f" without the {spend.unpriced_calls:,} that have no price"
    cap = "" if spend.cap_usd is None else f" The cap is ${spend.cap_usd:,.2f}."
    return f"Model calls in this project so far: {spend.calls:,}, {tokens}{cost}.{cap}"
