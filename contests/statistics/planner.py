"""Whether sealed gold can prove the ceilings and, if not, how much more it would take."""

from collections.abc import Sequence
from math import ceil

from pydantic import BaseModel, Field

from contests.statistics.bounds import sample_size, upper
from contests.statistics.pools import GOLD_KEEPS, Example, Terms, stratify


class Need(BaseModel, frozen=True):
    """The sealed examples that one class has and needs."""

    name: str
    have: int
    least: int = Field(description="With fewer, even a panel that misses nothing fails.")
    more: int
    for_power: int = Field(description="Passes 80% of panels that miss at a fifth of the ceiling.")
    further_labels: int | None = Field(
        description="Labels likely to yield `more`; None if nothing suggests that any number would."
    )


class Plan(BaseModel, frozen=True):
    classes: tuple[Need, ...]
    gold_keeps: Need
    tightest_ceiling: float | None = Field(
        description="The lowest false-accept ceiling that a panel with no misses could prove."
    )
    too_few_groups: bool = Field(description="No amount of labelling would be enough.")
    most_groups: int | None = Field(description="How many groups could ever be sealed, if known.")
    sessionless: int = Field(0, description="Labels that groups scope cannot test: no session.")

    @property
    def shortfalls(self) -> tuple[Need, ...]:
        return tuple(need for need in self.classes if need.more)

    @property
    def enough(self) -> bool:
        """Whether the Keep side can pass at all."""
        return bool(self.classes) and not self.shortfalls

    def describe(self) -> list[str]:
        if not self.classes:
            return ["Not enough gold: there is no critical class to test a panel's Keeps against."]
        lines = [_shortfall(need) for need in self.shortfalls] or [
            "Enough gold: every class has the sealed examples that a round needs."
        ]
        if self.sessionless and self.shortfalls:
            lines.append(
                f"Labelled episodes that name no session, and so cannot speak for later batches: "
                f"{self.sessionless:,}. Give each a group, or use pool scope for this batch alone."
            )
        if self.too_few_groups:
            lines.append(
                f"No amount of labelling will be enough: each class needs {self.classes[0].least} "
                f"groups, and at most {self.most_groups} can be sealed. Use pool scope to certify "
                "this batch alone, or record more sessions."
            )
        if self.shortfalls and self.tightest_ceiling is not None:
            # Rounded up, so that the figure shown can really be proved.
            percent = ceil(self.tightest_ceiling * 1000) / 10
            lines.append(f"The tightest ceiling that today's gold could prove is {percent:g}%.")
        if self.gold_keeps.more:
            lines.append(
                f"Dropping stays with experts until sealed gold has {self.gold_keeps.more} more "
                "that they kept."
            )
        return lines


def plan(
    sealed: Sequence[Example],
    terms: Terms,
    *,
    labelled: int,
    unlabelled_groups: int | None = None,
    sessionless: int = 0,
    spent: Sequence[Example] = (),
) -> Plan:
    """Size up a sealed pool. It took `labelled` labels, across all pools, to fill it and `spent`.

    `unlabelled_groups` counts the groups with no label yet that could still join it.
    """
    level = terms.level(1)
    earlier = stratify(spent, terms)
    most_groups = None
    if terms.scope == "groups" and unlabelled_groups is not None:
        most_groups = len({example.group for example in sealed}) + unlabelled_groups

    def out_of_reach(least: int) -> bool:
        return most_groups is not None and most_groups < least

    def need(name: str, have: int) -> Need:
        ceiling = terms.ceiling(name)
        least = sample_size(ceiling, level)
        more = max(0, least - have)
        yielded = have + len(earlier[name])
        priced = yielded > 0 and not out_of_reach(least)
        return Need(
            name=name,
            have=have,
            least=least,
            more=more,
            for_power=sample_size(ceiling, level, p=ceiling / 5),
            further_labels=ceil(more * labelled / yielded) if priced else None,
        )

    needs = {name: need(name, len(tested)) for name, tested in stratify(sealed, terms).items()}
    classes = tuple(needs[name] for name in terms.classes)
    rarest = min((each.have for each in classes), default=0)
    return Plan(
        classes=classes,
        gold_keeps=needs[GOLD_KEEPS],
        tightest_ceiling=upper(0, rarest, level) if rarest else None,
        too_few_groups=any(out_of_reach(each.least) for each in classes),
        most_groups=most_groups,
        sessionless=sessionless,
    )


def _shortfall(need: Need) -> str:
    price = f", about {need.further_labels:,} more labels" if need.further_labels else ""
    return (
        f"Not enough gold: {need.more} more of class {need.name}{price}. Sealed gold has "
        f"{need.have}; a flawless panel needs {need.least}, and a good one about {need.for_power}."
    )
