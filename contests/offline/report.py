"""What `keepset certify` prints."""

from collections.abc import Iterator
from dataclasses import asdict
from math import ceil
from typing import Any

from rich.table import Table

from contests.offline.files import Evidence
from contests.offline.printing import Printer, percent, table_of
from contests.offline.rounds import Outcome
from contests.statistics.certificates import Certificate
from contests.statistics.confidence import about_confidence
from contests.statistics.planner import Plan
from contests.statistics.scorecards import Rate, Scorecard
from inputs.text import printable

ONE_TRY = (
    "The guarantee is for one try. Running these labels again with another seed, ceiling, option "
    "or list of evaluators, or adding labels until a panel passes, voids it. So does gold that is "
    "not a random draw, or that an evaluator was tuned on."
)
UNOPENED = (
    "Sealed gold was not opened, so you may add labels or change the terms and run this again. "
    "Keep the seed: trying several voids the guarantee."
)
LONGEST_UNBROKEN_NAME = 24


def as_json(outcome: Outcome, evidence: Evidence) -> dict[str, Any]:
    won = outcome.certificate
    proved = won.model_dump(mode="json") if won else {}
    return {
        "panel": proved.get("members", []),
        "keep_quorum": won and won.quorums.keep,
        "drop_quorum": won and won.quorums.drop,
        "false_accepts": proved.get("false_accepts", {}),
        "false_drops": proved.get("false_drops"),
        "automation": proved.get("automation", 0.0),
        "rank": proved.get("rank"),
        "level": proved.get("level"),
        "sets_tested": outcome.sets_tested,
        "terms": {**asdict(outcome.terms), "drop_only": outcome.drop_only, "seed": outcome.seed},
        "gold": {"ranking": outcome.ranking, "sealed": outcome.sealed, "opened": outcome.opened},
        "plan": outcome.plan.model_dump(mode="json"),
        "scorecards": {n: card.model_dump(mode="json") for n, card in outcome.scorecards.items()},
        "barred": outcome.barred,
        "notes": [*([] if won else _why_nobody(outcome)), *_notes(outcome, evidence)],
        "warning": ONE_TRY if outcome.opened else UNOPENED,
    }


def show(outcome: Outcome, evidence: Evidence) -> None:
    printer = Printer()
    if won := outcome.certificate:
        printer.section(f"Certified: {', '.join(won.members)}", *_rule(won, outcome))
        printer.section("On sealed gold", _proofs(won, outcome), *_promise(won, outcome))
    else:
        printer.section("Nobody is certified", *_why_nobody(outcome))
    printer.section("The round", *_round(outcome), *_notes(outcome, evidence))
    printer.section(
        "Each evaluator alone, on ranking gold",
        "Misses out of examples, with an uncorrected "
        f"{percent(1 - outcome.terms.delta)} upper bound. These certify nothing.",
        *(f"{name} is barred. {' '.join(why)}" for name, why in outcome.barred.items()),
        _scorecards(outcome, evidence),
    )
    printer.print(ONE_TRY if outcome.opened else UNOPENED, style="bold")


def _rule(won: Certificate, outcome: Outcome) -> Iterator[str]:
    def voters(quorum: int) -> str:
        seats = len(won.members)
        return "it says" if seats == 1 else f"{quorum} of the {seats} say"

    if won.quorums.keep:
        yield f"Keep an episode when {voters(won.quorums.keep)} Keep."
    elif outcome.drop_only:
        yield "Keeping stays with experts, as asked."
    else:
        yield "Keeping stays with experts: this panel did not prove the false-accept ceiling."
    if won.quorums.drop:
        who = voters(won.quorums.drop)
        yield f"Drop an episode when {who} Reject, or {who} Rework."
    elif outcome.plan.gold_keeps.more:
        yield f"Dropping stays with experts. {_too_few_keeps(outcome.plan)}"
    else:
        yield "Dropping stays with experts: this panel did not prove the false-drop ceiling."
    yield "Experts decide the rest."


def _proofs(won: Certificate, outcome: Outcome) -> Table:
    terms = outcome.terms
    rows = [(f"Accepts {name}", p, terms.false_accept) for name, p in won.false_accepts.items()]
    if won.false_drops:
        rows.append(("Drops gold Keeps", won.false_drops, terms.false_drop))
    table = table_of("Error", ["Misses", "Of", "Allowed", "Rate", "Upper bound", "Ceiling"])
    for name, proof, ceiling in rows:
        counts = (f"{count:,}" for count in (proof.misses, proof.n, proof.allowed))
        rate = f"{proof.misses / proof.n:.2%}"
        table.add_row(printable(name), *counts, rate, _bound(proof.upper, 2), percent(ceiling))
    return table


def _promise(won: Certificate, outcome: Outcome) -> Iterator[str]:
    risk = percent(outcome.terms.delta)
    yield (
        f"Automation: it rightly decides {won.automation:.1%} of sealed gold. That gold also chose "
        "it, so expect slightly less."
    )
    yield (
        f"It was ranked {won.rank:,} of {outcome.sets_tested:,}, so its one-sided Clopper-Pearson "
        f"bounds are at level {risk} / ({won.rank} * {won.rank + 1}) = {won.level:.3g}."
    )
    sure = about_confidence(
        outcome.terms.delta, keeps=bool(won.quorums.keep), drops=bool(won.quorums.drop)
    )
    yield f"{sure} Truth is what the labels say."
    if outcome.terms.scope == "pool":
        yield "This covers the batch that the gold was drawn from, and no later one."
    else:
        yield "This covers later groups from the same population, each weighted equally."


def _why_nobody(outcome: Outcome) -> Iterator[str]:
    plan, keeps = outcome.plan, outcome.plan.gold_keeps
    if outcome.opened:
        yield "No panel proved a ceiling on sealed gold and also decided something."
        yield "Another round needs evaluators that miss less or miss apart, and fresh gold."
    elif outcome.drop_only and keeps.more:
        yield _too_few_keeps(plan)
    elif outcome.drop_only or plan.enough:
        yield "No evaluator cleared the rubric's entry bars."
    else:
        yield from plan.describe()
        if len(plan.classes) > 1:
            yield "--one-class would put rare classes under one ceiling with the others."
        if not keeps.more:
            yield "--drop-only would test the drop side alone, for which there is enough gold."
        if outcome.terms.scope == "groups":
            yield "These counts are of groups. --scope pool counts episodes, for this batch alone."


def _too_few_keeps(plan: Plan) -> str:
    return (
        f"Not enough gold: sealed gold has {plan.gold_keeps.have:,} Keeps, and a flawless panel "
        f"needs {plan.gold_keeps.least:,} to prove the false-drop ceiling."
    )


def _round(outcome: Outcome) -> Iterator[str]:
    terms, plan = outcome.terms, outcome.plan
    yield (
        f"Ceilings: {percent(terms.false_accept)} on false accepts, {percent(terms.false_drop)} on "
        f"false drops. Risk {percent(terms.delta)}, scope {terms.scope}, seed {outcome.seed}."
    )
    yield f"Evaluators: {len(outcome.scorecards):,}. Seats: at most {terms.seats}."
    yield f"Gold: {outcome.ranking:,} episodes for ranking, and {outcome.sealed:,} sealed."
    sizes = [f"{need.name} {need.have:,}" for need in plan.classes]
    unit = "groups" if terms.scope == "groups" else "episodes"
    yield f"Sealed {unit} by class: {', '.join(sizes)}; Keeps {plan.gold_keeps.have:,}."


def _notes(outcome: Outcome, evidence: Evidence) -> Iterator[str]:
    yield from evidence.notes
    gold = evidence.gold.values()
    if untested := sum(not example.strata for example in gold):
        yield f"Gold drops in no critical class, whose acceptance has no ceiling: {untested:,}."
    if outcome.terms.scope == "groups" and len({example.group for example in gold}) == len(gold):
        yield "No two labels share a group, so each episode counts as a session of its own."


def _scorecards(outcome: Outcome, evidence: Evidence) -> Table:
    cards = outcome.scorecards
    columns = {
        f"Accepts {name}": [_rate(card.false_accepts[name]) for card in cards.values()]
        for name in outcome.terms.classes
    }
    if any(said.failures for given in evidence.verdicts.values() for said in given.values()):
        columns["Same reason"] = [_blank_or(c.reason_agreement, "{:.0%}") for c in cards.values()]
    if any(card.boundary_error_s is not None for card in cards.values()):
        columns["Times off"] = [_blank_or(c.boundary_error_s, "{:.2f} s") for c in cards.values()]
    columns["Drops Keeps"] = [_rate(card.false_drops) for card in cards.values()]
    columns["Abstains"] = [f"{card.abstentions:,}" for card in cards.values()]
    if any(card.errors for card in cards.values()):
        columns["Errors"] = [f"{card.errors:,}" for card in cards.values()]
    table = table_of("Evaluator", list(columns))
    table.columns[0].no_wrap = max(map(len, cards)) <= LONGEST_UNBROKEN_NAME
    for row in sorted(
        zip(cards, *columns.values(), strict=True), key=lambda r: _worst(cards[r[0]])
    ):
        table.add_row(*map(printable, row))
    return table


def _worst(card: Scorecard) -> float:
    return max(rate.upper for rate in card.false_accepts.values())


def _rate(rate: Rate) -> str:
    return f"{rate.misses}/{rate.n} (max {_bound(rate.upper, 0)})" if rate.n else "no gold"


def _bound(share: float, decimals: int) -> str:
    """Rounded up, so that the figure shown is still a bound."""
    return f"{ceil(share * 10 ** (decimals + 2)) / 10**decimals:.{decimals}f}%"


def _blank_or(value: float | None, form: str) -> str:
    return "" if value is None else form.format(value)
