from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from contests.statistics.bounds import allowed, upper
from contests.statistics.certificates import Certificate
from contests.statistics.consensus import Quorums, consensus
from contests.statistics.pools import GOLD_KEEPS, Answer
from contests.statistics.selection import certify, order_sets
from tests.statistics.gold import TERMS, answering, gold, hold_round, terms

GOLD = gold(slip=300, keep=300)
KEEPS, SLIPS = range(300), range(300, 600)


def noisy(examples, rate, rng):
    return answering(examples, set(np.flatnonzero(rng.random(len(examples)) < rate).tolist()))


def test_a_flawless_evaluator_is_seated_alone():
    certificate = hold_round(GOLD, {"a": answering(GOLD), "b": answering(GOLD)})

    assert (certificate.members, certificate.quorums) == (("a",), Quorums(1, 1))
    assert (certificate.rank, certificate.level, certificate.automation) == (1, 0.025, 1)
    assert Certificate.model_validate_json(certificate.model_dump_json()) == certificate


@pytest.mark.parametrize(("misses", "quorum"), [(7, 1), (8, None)])
def test_one_miss_too_many_turns_the_keep_side_off(misses, quorum):
    certificate = hold_round(GOLD, {"a": answering(GOLD, SLIPS[:misses])})
    assert certificate.quorums == Quorums(quorum, 1)
    assert bool(certificate.false_accepts) == bool(quorum)


def test_a_panel_further_down_the_order_faces_a_stricter_test():
    answers = {"silent": answering(GOLD, range(600), "abstain"), "a": answering(GOLD, SLIPS[:7])}
    certificate = certify([("silent",), ("a",)], GOLD, answers, TERMS)
    assert (certificate.rank, certificate.quorums.keep) == (2, None)


@pytest.mark.parametrize("verdict", ["keep", "reject", "rework", "abstain", "error"])
def test_evaluators_with_one_answer_for_everything_win_nothing(verdict):
    assert hold_round(GOLD, {name: [Answer(verdict)] * len(GOLD) for name in "abc"}) is None


def test_evaluators_with_one_answer_for_everything_add_nothing_to_a_good_one():
    answers = {each: [Answer(each)] * len(GOLD) for each in ("keep", "reject", "abstain", "error")}
    answers["sound"] = answering(GOLD, [0, 300])
    assert hold_round(GOLD, answers).members == ("sound",)


@pytest.mark.parametrize(("verdict", "right_on"), [("keep", KEEPS), ("reject", SLIPS)])
def test_one_answer_for_everything_wins_no_seat_by_making_up_a_quorum(verdict, right_on):
    answers = {
        "even": answering(GOLD, right_on[1::2], "abstain"),
        "odd": answering(GOLD, right_on[::2], "abstain"),
        "fixed": [Answer("error"), *[Answer(verdict)] * 599],
    }
    assert "fixed" not in hold_round(GOLD, answers).members


def test_a_failed_call_is_a_miss_where_an_abstention_is_not():
    spoiled = [*KEEPS[:4], *SLIPS[:5]]
    crashed = hold_round(GOLD, {"a": answering(GOLD, spoiled, "error")})
    abstained = hold_round(GOLD, {"a": answering(GOLD, spoiled, "abstain")})

    assert (crashed.false_drops.misses, crashed.false_accepts["slip"].misses) == (4, 5)
    assert (abstained.false_drops.misses, abstained.false_accepts["slip"].misses) == (0, 0)
    assert crashed.automation == abstained.automation == 591 / 600


@pytest.mark.parametrize("drop", ["reject", "rework"])
def test_a_failed_call_completes_either_kind_of_false_drop(drop):
    answers = {"a": answering(GOLD, [0], drop), "b": answering(GOLD, [0], "error")}
    assert certify([("a", "b")], GOLD, answers, TERMS).false_drops.misses == 1


def test_three_that_fail_apart_beat_a_stronger_three_that_fail_together():
    answers = {f"alike{i}": answering(GOLD, SLIPS[:20]) for i in range(3)}
    answers |= {f"apart{i}": answering(GOLD, range(i, 600, 5)) for i in range(3)}

    certificate = hold_round(GOLD, answers)

    assert certificate.members == ("apart0", "apart1", "apart2")
    assert (certificate.quorums, certificate.automation) == (Quorums(2, 2), 1)


@pytest.mark.parametrize("classes", [("slip", "never_seen"), ()])
def test_the_keep_side_stays_off_without_gold_to_test_it(classes):
    certificate = hold_round(GOLD, {"a": answering(GOLD)}, terms(classes=classes))
    assert certificate.quorums == Quorums(None, 1)


def test_a_round_with_no_candidates_or_no_gold_seats_nobody():
    assert hold_round(GOLD, {}) is None
    assert hold_round([], {"a": []}) is None


def test_audits_hold_a_member_to_its_own_bound_corrected_for_all_candidates():
    answers = {"a": answering(GOLD, [0, 300, 301]), "b": [Answer("keep")] * len(GOLD)}
    assert hold_round(GOLD, answers).p0 == {
        "a": {"slip": upper(2, 300, 0.025), GOLD_KEEPS: upper(1, 300, 0.025)}
    }


def test_the_order_lists_every_set_once_however_the_candidates_arrive():
    rng = np.random.default_rng(0)
    answers = {f"e{i}": noisy(GOLD, 0.1, rng) for i in range(11)}

    order = order_sets(GOLD, answers, GOLD, TERMS)

    assert len(order) == len(set(order)) == 11 + 55 + 165
    assert order == order_sets(GOLD, dict(reversed(answers.items())), GOLD[::-1], TERMS)


@given(st.dictionaries(st.sampled_from("abcdef"), st.sampled_from("xy")), st.integers(1, 3))
def test_only_sets_within_each_builders_share_of_seats_are_ranked(builders, most):
    examples, four = gold(keep=3, slip=3), terms(seats=4)
    answers = dict.fromkeys("abcdef", answering(examples))

    order = order_sets(examples, answers, examples, four, builders=builders, seats_per_builder=most)

    assert order == [
        members
        for size in range(1, 5)
        for members in combinations("abcdef", size)
        if all([builders.get(name) for name in members].count(each) <= most for each in "xy")
    ]


@given(st.integers(0), st.floats(0, 0.2))
def test_a_certificate_states_what_its_panel_does_and_never_exceeds_allowed(seed, rate):
    rng = np.random.default_rng(seed)
    answers = {name: noisy(GOLD, rate, rng) for name in "abcd"}

    certificate = hold_round(GOLD, answers)

    votes = zip(*(answers[name] for name in certificate.members), strict=True)
    live = [consensus((answer.verdict for answer in each), certificate.quorums) for each in votes]
    for proof, misses, ceiling in (
        (certificate.false_accepts.get("slip"), live[300:].count("keep"), TERMS.false_accept),
        (certificate.false_drops, live[:300].count("reject"), TERMS.false_drop),
    ):
        assert misses == (proof.misses if proof else 0)
        assert not proof or misses <= proof.allowed == allowed(300, ceiling, certificate.level)
    correct = live[:300].count("keep") + live[300:].count("reject")
    assert certificate.automation == correct / 600


def test_the_ceiling_holds_when_candidates_are_just_above_it():
    rng, rate, rounds, broken = np.random.default_rng(1), 0.105, 200, 0
    examples, tenth = gold(keep=60, slip=100), terms(false_accept=0.1, seats=2)
    for _ in range(rounds):
        ranked, sealed = ({name: noisy(examples, rate, rng) for name in "abcdef"} for _ in range(2))
        certificate = certify(
            order_sets(examples, ranked, examples, tenth), examples, sealed, tenth
        )
        if certificate and certificate.quorums.keep:
            broken += binom.sf(certificate.quorums.keep - 1, len(certificate.members), rate) > 0.1
    assert broken / rounds <= tenth.delta
