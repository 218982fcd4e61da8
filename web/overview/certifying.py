"""The next step for a batch that no panel serves: towards a round, if one is within reach."""

from dataclasses import replace
from math import ceil

from django.utils import timezone

from accounts.models import User
from batches.automation import gold_of, plan_for
from batches.gold_order import GoldOrder
from batches.models import Batch
from contests.statistics.planner import Plan
from exports.wording import percent
from rubrics.schema import RANKING_SHARE
from web.gold.forms import MOST_DRAWN
from web.overview.step import Step, counted, review

# Enough labels to see how common each critical class is.
FIRST_LABELS = 50


def towards_a_round(batch: Batch, *, pending: int, user: User, is_expert: bool) -> Step:
    gold = gold_of(batch, light=True)
    # As a new contest plans it, with versions that are yet to be registered.
    plan = plan_for(batch, gold, timezone.now())
    ceiling = percent(batch.rubric.definition.ceilings.false_accept)
    if plan.enough:
        sentence = f"Hold a round: {batch.name} has enough gold to certify {ceiling}."
        return Step(sentence, "Hold a round", "contest-new", notes=_reach(plan))

    def by_hand(why: str) -> Step:
        sentence = f"Experts have {counted(pending)} of {batch.name} to decide."
        return review(sentence, why, *_reach(plan), is_expert=is_expert)

    if not plan.classes:
        return by_hand("No panel can be certified, since the rubric has no critical class.")
    if plan.too_few_groups:
        return by_hand(f"There are too few sessions for any number of labels to certify {ceiling}.")

    order, unseen = GoldOrder(batch), [need.name for need in plan.shortfalls if not need.have]
    price = _price(plan, batch)
    more = (FIRST_LABELS - len(gold) if unseen else price) - order.freezable
    if more <= 0 and order.freezable >= (min(FIRST_LABELS, pending) if unseen else 1):
        sentence = f"Freeze {counted(order.freezable, 'finished label')} as gold."
        note = f"Keepset then counts them towards certifying {ceiling}."
        return Step(sentence, "Freeze as gold", "gold-freeze", batch.public_id, {}, [note])
    wanted = max(price - order.freezable, 1)
    if not order.has_room(wanted):
        if order.end is None:
            return by_hand(f"Too few are left unlabelled to be likely to certify {ceiling}.")
        return by_hand(
            f"More labels here cannot certify {ceiling}: a random sample ends at the first episode "
            "that was recalled or taken worst first. A new batch can supply the gold."
        )
    if more <= 0:
        return by_hand(f"No panel can be certified until sealed gold has a case of {unseen[0]}.")
    if wanted >= pending and batch.rubric.definition.gold.scope == "pool":
        return by_hand(f"That takes no more labels than certifying {ceiling} would.")

    labels = f"{more:,} more" if gold or order.freezable else f"{more:,}"
    aim = (
        f"to learn what certifying {ceiling} takes"
        if unseen
        else f"to be able to certify {ceiling}"
    )
    task = f"{labels} {'episode' if more == 1 else 'episodes'} of {batch.name} {aim}"
    step = _labelling(order, more, task, user=user, is_expert=is_expert)
    basis = [] if unseen else ["The number is an estimate, from how rare each class has been."]
    return replace(step, notes=step.notes + _reach(plan) + basis)


def _labelling(order: GoldOrder, more: int, task: str, *, user: User, is_expert: bool) -> Step:
    batch = order.batch
    if batch.worst_first:
        return Step(
            f"Switch to random order, and label {task}.",
            "Use random order",
            "gold-order",
            batch.public_id,
            {"order": "random"},
            ["What experts take worst first cannot certify a panel."],
        )
    if order.needs_a_draw:
        fields: dict[str, object] = {"count": min(more, MOST_DRAWN)}
        return Step(
            f"Draw and label {task}.", "Draw at random", "gold-draw", batch.public_id, fields
        )
    if not order.has_room(more, by=user):
        sentence = f"Have an expert who has not seen advice label {task}."
        note = "You have seen advice on these episodes, so your labels cannot certify a panel."
        return Step(sentence, "Find an expert", "people", notes=[note])
    return review(f"{'Label' if is_expert else 'Have experts label'} {task}.", is_expert=is_expert)


def _price(plan: Plan, batch: Batch) -> int:
    """In labels. A class with no example yet costs at least what it would if all were of it."""
    sealed = (1 - batch.rubric.definition.gold.training_share) * (1 - RANKING_SHARE)
    return max(need.further_labels or ceil(need.more / (sealed or 1)) for need in plan.shortfalls)


def _reach(plan: Plan) -> list[str]:
    if plan.tightest_ceiling is None:
        return []
    return [
        f"The lowest ceiling that today's gold could certify is {percent(plan.tightest_ceiling)}."
    ]
