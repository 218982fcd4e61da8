"""Qualifying, against a plain reading of its rule."""

import random
from itertools import combinations, product
from math import exp

import pytest

from contests.statistics.bounds import upper
from contests.statistics.consensus import Quorums, consensus
from contests.statistics.pools import GOLD_KEEPS
from contests.statistics.qualifying import POOLED, Label, Seated, is_due, qualify, shortfall
from tests.statistics.gold import TERMS, terms

OPPOSITE = {"keep": "reject", "reject": "keep", "rework": "keep"}


def labels(keep=0, weight=1, **classes):
    rejects = [
        Label("reject", frozenset({c}), weight) for c, n in classes.items() for _ in range(n)
    ]
    return [Label("keep", frozenset(), weight)] * keep + rejects


def voting(gold, wrong=(), saying=None):
    return [
        (saying or OPPOSITE[one.verdict]) if i in wrong else one.verdict
        for i, one in enumerate(gold)
    ]


def test_qualifying_waits_for_twenty_keeps_and_twenty_of_one_class():
    classes = ("slip", "spill")
    assert shortfall([], classes) == {"slip": 20, GOLD_KEEPS: 20}
    assert shortfall(labels(keep=19, slip=3, spill=12), classes) == {"spill": 8, GOLD_KEEPS: 1}
    assert shortfall(labels(keep=20, slip=3, spill=20), classes) == {}
    assert shortfall(labels(keep=1, slip=1, weight=20), classes) == {"slip": 19, GOLD_KEEPS: 19}


def test_with_no_critical_class_only_the_drop_side_can_qualify():
    gold = labels(keep=20, blur=5)
    assert shortfall(gold, ()) == {}
    assert qualify(gold, {"a": voting(gold)}, terms(classes=())).quorums == Quorums(None, 1)


@pytest.mark.parametrize(
    ("then", "now", "passed", "due"),
    [
        (100, 149, False, False),
        (100, 150, False, True),
        (100, 101, True, True),
        (100, 100, True, False),
        (0, 0, False, False),
    ],
)
def test_a_round_is_due_when_gold_has_grown_by_half_or_by_a_batch(then, now, passed, due):
    assert is_due(then, now, batch_has_passed=passed) == due


def test_an_estimate_adds_half_a_miss_of_the_typical_weight():
    gold = labels(slip=100) + labels(keep=50) + labels(slip=10, weight=20)
    won = qualify(gold, {"a": voting(gold, {0})}, TERMS)
    unit = (100 + 10 * 400) / 300
    assert won.false_accepts["slip"].model_dump() == pytest.approx(
        {"misses": 1, "n": 110, "rate": (1 + unit / 2) / (300 + unit)}
    )
    assert won.false_drops.rate == pytest.approx(0.5 / 51)
    assert won.automation == pytest.approx(349 / 350)


def test_a_side_is_off_above_nine_tenths_of_its_ceiling():
    gold = labels(slip=99) + labels(keep=99)
    assert qualify(gold, {"a": voting(gold, range(96, 107))}, TERMS).quorums == Quorums(1, 1)
    assert qualify(gold, {"a": voting(gold, range(94, 107))}, TERMS).quorums == Quorums(None, 1)
    assert qualify(gold, {"a": voting(gold, range(96, 108))}, TERMS).quorums == Quorums(1, None)
    assert qualify(gold, {"a": voting(gold, range(94, 108))}, TERMS) is None


def test_an_estimate_exactly_at_the_margin_is_within_it():
    gold = labels(slip=99) + labels(keep=99)
    for ceiling, misses in [(0.05, 4), (0.15, 13), (0.35, 31), (0.95, 85)]:
        won = qualify(gold, {"a": voting(gold, range(misses))}, terms(false_accept=ceiling))
        assert won.quorums.keep == 1


def test_a_failed_call_is_the_worst_answer_and_an_abstention_is_none():
    gold = labels(keep=30, slip=30)
    some = range(25, 35)
    assert qualify(gold, {"a": voting(gold, some, "error")}, TERMS) is None
    assert qualify(gold, {"a": voting(gold, some, "abstain")}, TERMS).automation == 50 / 60


def test_a_short_class_is_pooled_unless_its_own_misses_are_too_many():
    gold, both = labels(keep=30, slip=200, spill=4), terms(classes=("slip", "spill", "unseen"))
    won = qualify(gold, {"a": voting(gold)}, both)
    assert {name: one.n for name, one in won.false_accepts.items()} == {"slip": 200, POOLED: 204}
    assert qualify(gold, {"a": voting(gold, range(230, 234))}, both).quorums == Quorums(None, 1)


def test_a_builder_holds_no_more_seats_than_allowed():
    gold = labels(keep=40, slip=40)
    votes = {name: voting(gold, range(i, 80, 3)) for i, name in enumerate("abc")}
    builders = dict.fromkeys("abc", "acme")
    assert len(qualify(gold, votes, TERMS, builders=builders, seats_per_builder=3).members) == 3
    assert qualify(gold, votes, TERMS, builders=builders) is None


def test_p0_allows_for_every_candidate_and_is_one_for_a_class_with_no_example():
    gold = labels(keep=30, slip=100, weight=20)
    votes = {"a": voting(gold, {50}), "b": voting(gold, range(60))}
    won = qualify(gold, votes, terms(classes=("slip", "unseen")))
    assert won.p0["a"] == pytest.approx(
        {"slip": upper(1, 100, 0.025), "unseen": 1, GOLD_KEEPS: upper(0, 30, 0.025)}
    )


def test_a_flawless_seated_panel_is_not_put_out_by_the_weight_of_its_own_audits():
    gold = labels(slip=26) + labels(keep=100) + labels(keep=8, slip=2, weight=20)
    votes = {"a": voting(gold)}
    assert qualify(gold, votes, TERMS).quorums == Quorums(None, 1)
    for quorums in (Quorums(1, 1), Quorums(None, 1)):
        assert qualify(gold, votes, TERMS, seated=Seated(("a",), quorums)).quorums == Quorums(1, 1)


def test_a_seated_side_lasts_until_gold_refutes_it_but_is_gained_only_within_the_margin():
    gold = labels(slip=100) + labels(keep=100)

    def after(misses, quorums):
        votes = {"a": voting(gold, range(misses))}
        return qualify(gold, votes, TERMS, seated=Seated(("a",), quorums)).quorums.keep

    assert [after(misses, Quorums(1, 1)) for misses in (4, 11, 12)] == [1, 1, None]
    assert [after(misses, Quorums(None, 1)) for misses in (4, 5)] == [1, None]


def test_a_seated_panel_wins_a_tie_and_yields_to_more_automation_or_when_it_cannot_vote():
    gold, seated = labels(keep=50, slip=50), Seated(("z",), Quorums(1, 1))
    sure, shy = voting(gold), voting(gold, {0}, "abstain")
    assert qualify(gold, {"a": sure, "z": sure}, TERMS, seated=seated).members == ("z",)
    assert qualify(gold, {"a": sure, "z": shy}, TERMS, seated=seated).members == ("a",)
    assert qualify(gold, {"a": shy}, TERMS, seated=seated).members == ("a",)


def test_a_set_that_decides_more_and_misses_no_more_replaces_the_seated_one_on_thin_gold():
    gold = labels(slip=26) + labels(keep=100) + labels(keep=8, slip=2, weight=20)
    weak, seated = voting(gold, range(26, 76), "abstain"), Seated(("weak",), Quorums(1, 1))

    def winner(other):
        return qualify(gold, {"weak": weak, "other": other}, terms(seats=1), seated=seated).members

    assert winner(voting(gold)) == ("other",)
    assert winner(voting(gold, {0})) == ("weak",)


def test_a_little_more_automation_is_not_worth_misses_that_a_release_must_make_up_for():
    gold = labels(slip=200) + labels(keep=800)

    def winner(abstentions):
        shy = voting(gold, range(200, 200 + abstentions), "abstain")
        return qualify(gold, {"bold": voting(gold, range(6)), "shy": shy}, terms(seats=1)).members

    assert winner(50) == ("shy",)
    assert winner(500) == ("bold",)


def test_nobody_qualifies_with_no_candidates_or_no_gold():
    assert qualify(labels(keep=30, slip=30), {}, TERMS) is None
    assert qualify([], {"a": []}, TERMS) is None


def a_contest(seed):
    rng = random.Random(seed)
    kinds = [("keep", ())] * 3 + [("reject", {"slip"}), ("rework", ())]
    kinds += [("reject", {"spill"}), ("reject", {"slip", "spill"})]
    gold = [
        Label(verdict, frozenset(classes), rng.choice([1, 1, 3.3]))
        for verdict, classes in rng.choices(kinds, k=130)
    ]

    def vote(truth, errs):
        other = rng.choice([OPPOSITE[truth], OPPOSITE[truth], "rework", "abstain", "error"])
        return other if rng.random() < errs else truth

    rates = {name: rng.uniform(0.1, 0.5) for name in "abcd"}
    votes = {name: [vote(one.verdict, errs) for one in gold] for name, errs in rates.items()}
    return gold, votes, terms(classes=("slip", "spill"), false_accept=0.12, false_drop=0.1)


def slowly(gold, votes, terms):
    """The promise of every set and pair of quorums that is within bounds."""

    def outcome(members, quorums, i):
        worst = ["rework", "reject"] if gold[i].verdict == "keep" else ["keep"]
        said = [votes[name][i] for name in members]
        reached = [consensus([bad if v == "error" else v for v in said], quorums) for bad in worst]
        return next((verdict == "keep" for verdict in reached if verdict), None)

    def side(members, quorums, keeps):
        decided = [i for i in range(len(gold)) if outcome(members, quorums, i) == keeps]
        worst = 0
        for stratum in terms.classes if keeps else [GOLD_KEEPS]:
            weights = {i: one.weight for i, one in enumerate(gold) if stratum in one.strata}
            unit = sum(w * w for w in weights.values()) / sum(weights.values())
            missed = sum(weights.get(i, 0) for i in decided)
            if (missed + unit / 2) / (sum(weights.values()) + unit) > 0.9 * terms.ceiling(stratum):
                return None
            worst = max(worst, missed / sum(weights.values()) / terms.ceiling(stratum))
        right = sum(gold[i].weight for i in decided if (gold[i].verdict == "keep") == keeps)
        return right * exp(-worst)

    found = {}
    for size in (1, 2, 3):
        for members in combinations(sorted(votes), size):
            majorities = range(size // 2 + 1, size + 1)
            keeps = {q: side(members, Quorums(q, None), True) for q in majorities} | {None: 0}
            drops = {r: side(members, Quorums(None, r), False) for r in majorities} | {None: 0}
            for q, r in product(keeps, drops):
                if None not in (keeps[q], drops[r]):
                    found[members, Quorums(q, r)] = keeps[q] + drops[r]
    return found


@pytest.mark.parametrize("seed", range(4))
def test_the_seated_panel_is_the_best_that_live_consensus_would_give(seed):
    gold, votes, given = a_contest(seed)
    won, allowed = qualify(gold, votes, given), slowly(gold, votes, given)
    assert allowed[won.members, won.quorums] == pytest.approx(max(allowed.values()))


@pytest.mark.parametrize("seed", range(10))
def test_the_order_of_candidates_and_of_labels_changes_nothing(seed):
    gold, votes, given = a_contest(seed)
    votes |= {f"twin of {name}": said for name, said in votes.items()}
    won = qualify(gold, votes, given)
    again = qualify(gold[::-1], {name: votes[name][::-1] for name in reversed(votes)}, given)
    assert (again.members, again.quorums) == (won.members, won.quorums)
