"""What `keepset backtest` prints. It knows only the labels that experts were asked for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from math import ceil
from typing import Any

from rich.console import Console
from rich.progress import track
from rich.table import Table

from audits.backtest.runs import Outcome
from audits.backtest.simulation import Round
from batches.clocks import share_at
from contests.offline.printing import Printer, percent, table_of
from contests.statistics.certificates import Qualified
from contests.statistics.pools import GOLD_KEEPS
from contests.statistics.qualifying import LEAST_EXAMPLES
from records.release_bound import Reading, Stream

MOST_ROWS = 15
ONE_RUN = (
    "This is one run of a random process, and it signs nothing. Try other seeds to see how much "
    "it varies. Each episode that experts see counts as one label, even if two would check it."
)


def with_progress(batches: list[range]) -> Iterable[range]:
    console = Console(stderr=True)
    return track(
        batches, "Batches", console=console, transient=True, disable=not console.is_terminal
    )


def as_json(outcome: Outcome, notes: Sequence[str]) -> dict[str, Any]:
    terms = asdict(outcome.settings)
    terms = terms.pop("terms") | terms | {"classes": list(outcome.classes)}
    del terms["scope"]
    size = len(outcome.decisions)
    return {
        "spared": outcome.spared / size,
        "labels": size - outcome.spared,
        "terms": terms,
        "batches": list(map(asdict, outcome.batches)),
        "panels": [
            {
                "batch": held.batch,
                "labels": held.labels,
                "panel": held.panel.members if held.panel else [],
                "keep_quorum": held.panel and held.panel.quorums.keep,
                "drop_quorum": held.panel and held.panel.quorums.drop,
            }
            for held in _changes(outcome.rounds)
        ],
        "release": _release_as_json(outcome) if outcome.steps else None,
        "notes": [*([] if outcome.steps else _why_no_panel(outcome)), *notes],
        "episodes": list(map(asdict, outcome.decisions)),
    }


def _release_as_json(outcome: Outcome) -> dict[str, Any]:
    reading = outcome.steps[-1].reading
    return {
        **reading.model_dump(mode="json"),
        "statements": reading.statements(),
        "steps": [
            {"level": one.reading.level, "labels": one.labels, "expected": one.forecast.labels}
            for one in outcome.steps
        ],
    }


def show(outcome: Outcome, notes: Sequence[str]) -> None:
    printer, size = Printer(), len(outcome.decisions)
    title = (
        f"Experts would have been spared {outcome.spared:,} of {size:,} episodes "
        f"({outcome.spared / size:.1%})"
    )
    if outcome.steps:
        printer.section(title, *_labels(outcome))
        printer.section("What you could have told a buyer", *outcome.steps[-1].reading.statements())
        printer.section("Batches", *_panels(outcome), _batches(outcome))
        printer.section("The release", *_slowest(outcome), _steps(outcome))
    else:
        printer.section(title, *_why_no_panel(outcome))
    printer.section("The terms", *_terms(outcome), *notes)
    printer.print(ONE_RUN)


def _changes(rounds: Sequence[Round]) -> list[Round]:
    """The rounds after which other members or quorums decided, or none."""
    seated = [held.panel and (held.panel.members, held.panel.quorums) for held in rounds]
    return [
        held
        for held, now, before in zip(rounds, seated, [None, *seated], strict=False)
        if now != before
    ]


def _labels(outcome: Outcome) -> Iterator[str]:
    first = _changes(outcome.rounds)[0].labels
    before, after = outcome.steps[0].labels, outcome.steps[-1].labels
    yield (
        f"They would have given {after:,} labels: {first:,} before a panel qualified, "
        f"{before - first:,} on what panels left to them and on audits, and {after - before:,} "
        "for the release."
    )


def _why_no_panel(outcome: Outcome) -> Iterator[str]:
    if outcome.shortfall:
        lacking = " and ".join(
            f"{count} more {'Keeps' if name == GOLD_KEEPS else f'of {name}'}"
            for name, count in outcome.shortfall.items()
        )
        yield (
            f"No panel could be chosen. That takes {LEAST_EXAMPLES} Keeps and {LEAST_EXAMPLES} "
            f"examples of a critical class, so it needs {lacking}."
        )
    elif _changes(outcome.rounds):
        yield "A panel qualified, but nothing was left that it could decide alone."
    else:
        yield (
            "No panel qualified: every one that decided anything came too near a ceiling. It takes "
            "evaluators that miss less, or that miss different episodes, or higher ceilings."
        )


def _panels(outcome: Outcome) -> Iterator[str]:
    first, *later = _changes(outcome.rounds)
    yield f"The first panel qualified in batch {first.batch:,}. Later changes: {len(later):,}."
    if last := outcome.rounds[-1].panel:
        yield f"The last was {', '.join(last.members)}. {_rule(last)}"
    else:
        yield "At the end no panel qualified."


def _rule(panel: Qualified) -> str:
    sides = {"keep": panel.quorums.keep, "drop": panel.quorums.drop}
    needed = (f"{quorum} to {side}" for side, quorum in sides.items() if quorum)
    return f"Votes needed: {', '.join(needed)}. Experts decided the rest."


def _batches(outcome: Outcome) -> Table:
    table = table_of("Batch", ["Episodes", "To experts", "Share"])
    span = ceil(len(outcome.batches) / MOST_ROWS)
    for first in range(0, len(outcome.batches), span):
        some = outcome.batches[first : first + span]
        episodes, labels = sum(one.episodes for one in some), sum(one.labels for one in some)
        name = f"{first + 1:,}" + (f" to {first + len(some):,}" if len(some) > 1 else "")
        table.add_row(name, f"{episodes:,}", f"{labels:,}", f"{labels / episodes:.0%}")
    return table


def _slowest(outcome: Outcome) -> Iterator[str]:
    if len(outcome.steps) == 1:
        yield "The audits were already enough, so it took no further label."
        return
    yield "Experts check a growing random share of the panels' decisions, until every bound holds."
    slowest = _open(outcome.steps[-2].reading)
    yield f"The last to be proved: {', '.join(map(_name, slowest))}."
    if len(outcome.classes) > 1 and any(one.kind == "failure" for one in slowest):
        yield "A rare class is costly to bound alone. --one-class puts all under one ceiling."


def _steps(outcome: Outcome) -> Table:
    table = table_of("Step", ["Checked", "Labels", "More expected", "Bounds that hold"])
    for number, step in enumerate(outcome.steps):
        streams = len(step.reading.streams)
        table.add_row(
            str(number or "Audits"),
            f"{share_at(step.reading.level):.0%}",
            f"{step.labels - outcome.steps[0].labels:,}",
            f"{step.forecast.labels:,}",
            f"{streams - len(_open(step.reading))} of {streams}",
        )
    return table


def _open(reading: Reading) -> list[Stream]:
    return [one for one in reading.streams if not one.passes(reading.level)]


def _name(stream: Stream) -> str:
    return stream.name or ("false drops" if stream.kind == "good" else "the release limit")


def _terms(outcome: Outcome) -> Iterator[str]:
    settings, terms = outcome.settings, outcome.settings.terms
    yield (
        f"Ceilings: {percent(terms.false_accept)} on false accepts, {percent(terms.false_drop)} on "
        f"false drops. Risk {percent(terms.delta)}, fresh audits {percent(settings.fresh_rate)}, "
        f"batches of {settings.batch_size:,}, seed {settings.seed}."
    )
    classes = (f"{name} {count:,}" for name, count in outcome.classes.items())
    yield f"The experts' labels in each critical class: {', '.join(classes)}."
