from contests.statistics.planner import Plan, plan
from tests.statistics.gold import TERMS, answering, gold, hold_round, terms


def test_a_shortfall_is_priced_at_the_prevalence_seen():
    found = plan(gold(keep=100, slip=60), TERMS, labelled=300)

    assert not found.enough
    assert found.describe() == [
        "Not enough gold: 12 more of class slip, about 60 more labels. "
        "Sealed gold has 60; a flawless panel needs 72, and a good one about 142.",
        "The tightest ceiling that today's gold could prove is 6%.",
    ]
    assert Plan.model_validate_json(found.model_dump_json()) == found


def test_a_spent_pool_still_tells_what_an_example_costs():
    for have, price in (0, 72 * 5), (1, 71 * 5):
        spent = gold(keep=100, slip=80 - have)
        [need] = plan(gold(slip=have), TERMS, labelled=400, spent=spent).classes
        assert need.further_labels == price


def test_enough_means_that_a_flawless_evaluator_would_pass():
    for slips, enough in (71, False), (72, True):
        sealed = gold(keep=100, slip=slips)
        assert plan(sealed, TERMS, labelled=300).enough is enough
        assert bool(hold_round(sealed, {"a": answering(sealed)}).quorums.keep) is enough


def test_a_class_never_seen_has_no_price_and_proves_no_ceiling():
    found = plan(gold(slip=80), terms(classes=("slip", "crash")), labelled=300)

    assert [(need.name, need.further_labels) for need in found.shortfalls] == [("crash", None)]
    assert found.tightest_ceiling is None


def test_too_few_groups_are_told_at_once_and_pool_scope_is_offered():
    sealed, groups = gold(keep=5, slip=5), terms(scope="groups")
    found = plan(sealed, groups, labelled=20, unlabelled_groups=61)

    assert found.shortfalls[0].further_labels is None
    assert "needs 72 groups, and at most 71 can be sealed. Use pool scope" in found.describe()[1]
    assert not plan(sealed, groups, labelled=20, unlabelled_groups=62).too_few_groups
    assert not plan(sealed, TERMS, labelled=20, unlabelled_groups=0).too_few_groups


def test_too_few_keeps_hold_back_only_the_drop_side():
    found = plan(gold(keep=30, slip=72), TERMS, labelled=200)
    assert found.enough
    assert "Dropping stays with experts until sealed gold has 6 more" in found.describe()[-1]


def test_gold_with_no_critical_class_is_never_enough():
    found = plan(gold(keep=500), terms(classes=()), labelled=900)
    assert not found.enough
    assert "no critical class" in found.describe()[0]
