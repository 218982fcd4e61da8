"""Whole releases on generated deliveries. `bench/release_coverage.py` runs many more."""

import numpy as np
import pytest

from audits.backtest.simulation import Simulation
from audits.release.forecast import Forecast, forecast
from audits.release.streams import Limits, Member, Standing, read
from batches.clocks import TOP_LEVEL
from bench.release_coverage import WORLDS, falsehoods
from bench.release_savings import decided, released
from bench.release_worlds import LIMITS, TERMS, deliver, judge


def test_a_panel_over_its_ceiling_is_seldom_released_wrongly_unless_the_bound_is_broken():
    def shares(world):
        return np.mean([falsehoods(world.decide(s), world.limits) for s in range(25)], axis=0)[:, 0]

    before, signed, at_any_level = shares(WORLDS["lost-files"])
    assert before > 0.9
    assert signed <= at_any_level <= 0.05
    assert shares(WORLDS["lost-files"].broken())[2] > 0.05


def test_a_flawless_panel_spares_most_of_a_week_in_few_trips_that_were_foreseen():
    spared, trips, expected, used = np.mean([released(decided(1500, 0, s)) for s in range(8)], 0)
    assert spared > 0.57
    assert trips <= 4
    assert 0.6 < used / expected < 1.3


@pytest.mark.parametrize("keeps_bad", [0, 0.1, 1])
@pytest.mark.parametrize("level", [0, 0.05, TOP_LEVEL])
def test_a_release_ends_soon_whatever_the_panel_and_the_fresh_rate(keeps_bad, level):
    rng = np.random.default_rng(0)
    delivery = deliver(rng, 400, {"slip": 0.2, "never_seen": 0} if keeps_bad else {"slip": 0.2})
    answers = judge(rng, delivery.experts.truth, keeps_bad, 0.02, decides=1)
    delivery.panel_verdicts[:], delivery.level = answers.tolist(), level
    *unfinished, last = steps = list(delivery.release(LIMITS))
    assert len(steps) <= 10
    assert last.forecast == Forecast(0, last.reading.level)
    for step in unfinished:
        assert 0 < step.forecast.labels <= 400 - step.labels
        assert step.reading.level < step.forecast.next_level <= TOP_LEVEL


def test_finding_wrong_keeps_raises_the_labels_expected():
    limits, standing = Limits(("slip",), 0.05, 0.1, 0.05), Standing(kept=3000, dropped=600)

    def expected(wrong):
        said = ["keep"] * wrong + ["reject"] * (30 - wrong) + [""] * 100
        members = [Member(one, 0.02, 0.05, "reject", frozenset({"slip"})) for one in said]
        members += [Member("keep", 0.02, 0.05, "keep", frozenset())] * 500
        return forecast(read(limits, 0.05, members, standing), standing).labels

    assert 0 < expected(0) < expected(1) < expected(5) < standing.total


def test_whether_an_episode_is_automatic_does_not_depend_on_its_own_clock():
    def verdicts(clock):
        rng = np.random.default_rng(1)
        delivery = deliver(rng, 600, {"slip": 0.2})
        answers = judge(rng, delivery.experts.truth, 0, 0)
        delivery.clocks[[*range(280, 300), *range(580, 600)]] = clock
        simulation = Simulation(delivery, {"panel": answers}, TERMS)
        simulation.work_through(range(300))
        simulation.work_through(range(300, 600))
        return delivery

    audited, unaudited = verdicts(0.001), verdicts(5)
    assert audited.panel_verdicts.tolist() == unaudited.panel_verdicts.tolist()
    weights = {e: round(label.weight, 6) for e, label in audited.gold().items()}
    assert [weights[e] for e in range(280, 300)] == [
        20 if verdict else 1 for verdict in audited.panel_verdicts[280:300]
    ]
