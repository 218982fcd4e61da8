"""A round's result, and a batch's state, in plain words."""

from math import ceil

from audits.models import Alarm
from audits.queries import WHOLE_PANEL, gate_misses, misses
from batches.automation import gold_of, plan_for
from batches.models import Batch
from contests.answers import RoundAnswers
from contests.certifying import BUILDER_RUN_CAVEAT
from contests.models import Panel, Round, Voiding
from contests.queries import members_of, rounds_covering, seat_state, serving_panel, why_void
from contests.seating import seating
from contests.statistics.confidence import about_confidence
from contests.statistics.pools import GOLD_KEEPS
from contests.unserved import is_held
from evaluators.ledger import Spent
from reviews.models import Review


def percent(share: float) -> str:
    """A share as a percentage, rounded up, since these are bounds."""
    return f"{ceil(round(share * 1000, 6)) / 10:g}%"


def about_automation(batch: Batch, *, plan: bool = True) -> list[str]:
    """Who decides a batch, and what was recalled. A `plan` for a round reads all of its gold."""
    if panel := serving_panel(batch.rubric, batch.population):
        return about_panel(panel) + _about_recalls(batch)
    last = rounds_covering(batch.rubric, batch.population).last()
    lines = about_round(last) if last else []
    if plan and (last is None or last.record):
        lines += _about_plan(batch, is_first=last is None)
    return lines + _about_recalls(batch)


def _about_plan(batch: Batch, *, is_first: bool) -> list[str]:
    gold = gold_of(batch)
    plan = plan_for(batch, gold)
    if gold or not is_first:
        return plan.describe()
    lacks = [f"Not enough gold: {need.more} more of class {need.name}." for need in plan.shortfalls]
    return [*lacks, "Experts' work on this batch becomes gold, as do labels given with --gold."]


def about_panel(panel: Panel) -> list[str]:
    certificate, contest = panel.certificate, panel.round
    ceilings = contest.rubric.definition.ceilings
    names = ", ".join(version.name for version in members_of(panel))
    if certificate is None:
        return [f"Qualified panel: {names}.", *about_seats(panel)]
    lines = [f"Certified panel: {names}."]
    for name, proof in certificate.false_accepts.items():
        lines.append(
            f"It kept {proof.misses} of {proof.n} sealed episodes of class {name}: "
            f"at most {percent(proof.upper)}, for a ceiling of {percent(ceilings.false_accept)}."
        )
    if certificate.quorums.keep is None:
        lines.append("It may not keep: that stays with experts.")
    if drops := certificate.false_drops:
        lines.append(
            f"It dropped {drops.misses} of {drops.n} sealed episodes that gold keeps: "
            f"at most {percent(drops.upper)}, for a ceiling of {percent(ceilings.false_drop)}."
        )
    else:
        lines.append("It may not drop: that stays with experts.")
    covers = "this batch" if contest.population else "later batches too"
    lines += [confidence_of(panel), f"The certificate covers {covers}."]
    if any(version.builder_run for version in members_of(panel)):
        lines.append(BUILDER_RUN_CAVEAT)
    return lines + about_seats(panel)


def confidence_of(panel: Panel) -> str:
    quorums, risk = panel.selection.quorums, panel.round.rubric.definition.ceilings.risk
    return about_confidence(risk, keeps=bool(quorums.keep), drops=bool(quorums.drop))


def about_seats(panel: Panel) -> list[str]:
    """What has changed in the panel since the certificate."""
    left, certified = seating(panel), panel.selection.quorums
    lines = [
        f"The builder of {seat.version.name} has left, so its seat is empty."
        if seat.builder_left
        else f"Audits have unseated {seat.version.name}."
        for seat in left.unseated
    ]
    for side, quorum, now, off in (
        ("keep", certified.keep, left.quorums.keep, panel.keep_off_id),
        ("drop", certified.drop, left.quorums.drop, panel.drop_off_id),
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


def _about_recalls(batch: Batch) -> list[str]:
    lines = []
    alarms = Alarm.objects.filter(panel__round__rubric__project=batch.rubric.project_id)
    recalled = batch.intakes.filter(pk__in=alarms.values("recalled"))
    if count := recalled.count():
        left = recalled.filter(decision=None).count()
        lines.append(f"Decisions recalled after an alarm: {count:,}. Still with experts: {left:,}.")
    disproved = batch.intakes.filter(panel__voidings__cause=Voiding.Cause.GOLD_CORRECTED)
    if count := disproved.filter(decision=None, sent_for=Review.Purpose.RECALL).count():
        why = "Recalled because their certificate is void"
        lines.append(f"{why}, and still with experts: {count:,}.")
    return lines


def about_round(contest: Round) -> list[str]:
    if contest.state == Round.State.CERTIFIED:
        ended = f"{why_void(contest.panel)}, so it must qualify again."
        return [*about_seats(contest.panel), ended]
    if contest.state == Round.State.GOLD_SPENT:
        return ["Another round opened the sealed gold first."]
    if contest.state == Round.State.CANCELLED:
        return ["The contest was cancelled, and certified nobody."]
    if contest.state == Round.State.OPEN:
        return [f"The contest {contest.name} is taking entries."]
    if contest.state == Round.State.WAITING:
        return [f"The contest {contest.name} has closed, and waits for you on the Contests tab."]
    if is_held(contest):
        return [f"A round is held. {contest.waits_because}"]
    if contest.state != Round.State.NOBODY_QUALIFIED:
        return ["A round is under way."]
    if not (entries := RoundAnswers(contest).candidates):
        return ["Nobody qualified: no entry was scored."]
    barred = [f"{entry.version.name}: {bar}" for entry in entries for bar in entry.failed_bars]
    if all(entry.failed_bars for entry in entries):
        return ["Nobody qualified: no evaluator cleared the entry bars.", *barred]
    return [
        "Nobody qualified: no panel proved the ceilings on sealed gold, which is now spent.",
        *barred,
    ]


def about_audits(batch: Batch) -> list[str]:
    lines = []
    panel = serving_panel(batch.rubric, batch.population)
    for (judge, name), count in sorted(misses(panel).items()) if panel else []:
        if judge == WHOLE_PANEL:
            drops = name == GOLD_KEEPS
            did, kind = ("drop", "that experts kept") if drops else ("keep", f"of class {name}")
            lines.append(
                f"In audits, the panel would {did} {count.missed} of {count.audited} {kind}."
            )
    if (gates := gate_misses([batch])).audited:
        lines.append(f"In audits, experts kept {gates.missed} of {gates.audited} that gates drop.")
    return lines


def about_spending(spend: Spent) -> str:
    tokens = f"{spend.input_tokens:,} tokens in and {spend.output_tokens:,} out"
    cost = "" if spend.unpriced_calls == spend.calls else f", ${spend.usd:,.2f}"
    if cost and spend.unpriced_calls:
        cost += f" without the {spend.unpriced_calls:,} that have no price"
    cap = "" if spend.cap_usd is None else f" The cap is ${spend.cap_usd:,.2f}."
    return f"Model calls in this project so far: {spend.calls:,}, {tokens}{cost}.{cap}"


def titled(name: str) -> str:
    return name.replace("_", " ").capitalize()
