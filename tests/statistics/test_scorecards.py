from dataclasses import replace

import pytest

from contests.statistics.bounds import upper
from contests.statistics.pools import Answer, Span
from contests.statistics.scorecards import Bars, Rate, failed_bars, score
from tests.statistics.gold import TERMS, answering, gold

FAILURES = (Span("slip", 1, 2), Span("slip", 5, 7))


def scored(*said):
    """The scorecard of an evaluator that names these failures on each of ten episodes."""
    examples = [replace(example, failures=FAILURES) for example in gold(slip=10)]
    return score(examples, [Answer("reject", said)] * 10, TERMS)


def test_errors_are_misses_and_abstentions_stay_in_the_denominator():
    said = ["keep", "error", "abstain", "rework", "reject"]
    card = score(gold(keep=5, slip=5), [Answer(verdict) for verdict in said * 2], TERMS)

    assert card.false_accepts == {"slip": Rate(misses=2, n=5, rate=0.4, upper=upper(2, 5, 0.05))}
    assert (card.false_drops.misses, card.abstentions, card.errors) == (3, 2, 2)


def test_too_few_examples_give_no_rate_and_fail_no_bar():
    examples = gold(slip=2)
    card = score(examples, answering(examples), TERMS)

    assert card.false_accepts["slip"].rate is card.false_drops.rate is None
    assert card.reason_agreement is card.boundary_error_s is None
    assert failed_bars(card, Bars(0, 1, 0)) == []


def test_failures_are_paired_once_each_by_their_overlap():
    card = scored(Span("slip", 6.9, 9), Span("slip", 5.2, 7.2), Span("slip", 1.5, 2.1))
    assert card.matched_failures == 20
    assert card.boundary_error_s == pytest.approx((0.2 + 0.3) / 2)


def test_each_failed_bar_is_explained():
    examples = gold(slip=10)
    lax = score(examples, answering(examples, [0, 1]), TERMS)

    assert failed_bars(lax, Bars(false_accept=0.2)) == []
    assert failed_bars(lax, Bars(false_accept=0.1)) == [
        "It let through 2 of 10 episodes of class slip (20.0%); the bar is 10.0%."
    ]
    assert failed_bars(scored(Span("crash", 1, 4)), Bars(None, 0.8, 0.5)) == [
        "It named the experts' reason 0.0% of the time; the bar is 80.0%.",
        "Its time boundaries are off by 1.00 s; the bar is 0.5 s.",
    ]
    assert failed_bars(scored(*FAILURES), Bars(0, 1, 0)) == []


@pytest.mark.parametrize("said", [Span("slip"), Span("slip", 2, 5)])
def test_giving_no_usable_times_does_not_dodge_the_boundary_bar(said):
    assert failed_bars(scored(said), Bars(boundary_error_s=1)) == [
        "It placed 0 of 20 failures in time, too few to measure its boundaries."
    ]
