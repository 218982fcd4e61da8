"""The evidence behind a release, against its formula and against the martingale that bounds it."""

import random
from dataclasses import replace
from itertools import product
from math import exp, log, prod

import numpy as np
import pytest

from audits.release.streams import Limits, Member, Standing, read
from batches.clocks import TOP_LEVEL, level_of, share_at
from records.release_bound import BETS, Reading, Stream

LIMITS = Limits(("slip", "spill"), false_accept=0.05, false_drop=0.1, risk=0.05, release_limit=0.08)
GOOD, SLIP, SPILL = ("keep", ()), ("reject", ("slip",)), ("reject", ("spill",))
TRUTHS = [GOOD, SLIP, SPILL, ("reject", ("slip", "spill")), ("rework", ())]
STANDING = Standing(kept=500, dropped=100)


def stream(**counts):
    given = {"kind": "failure", "name": "slip", "ceiling": 0.05, "risk": 0.05, "unreached": 1000}
    return Stream(**given | counts)


def member(panel, truth, clock=0.1, left_at=0.5):
    return Member(panel, clock, left_at, truth[0], frozenset(truth[1]))


def anyone(rng, level):
    panel = rng.choice(["", "keep", "reject", "rework"])
    return member(panel, rng.choice(TRUTHS), rng.expovariate(1), rng.uniform(0, level))


@pytest.mark.parametrize(
    ("judged", "level", "excess", "evidence"),
    [(100, 0.5, 0, 5.1124), (100, 0.8, 0, 18.194), (0, 0.5, 10, 45.393)],
)
def test_evidence_with_none_reached_has_its_known_values(judged, level, excess, evidence):
    found = exp(stream(judged=judged).log_evidence(level, excess))
    assert found == pytest.approx(evidence, rel=3e-5)


def test_evidence_with_one_wrong_and_two_right_has_its_known_value():
    reached = [member("keep", SLIP, 0.2), member("reject", SLIP, 0.1), member("rework", SLIP, 0.4)]
    slips = read(LIMITS, 0.5, reached + [member("", SLIP)] * 297, STANDING).streams[0]
    assert exp(slips.log_evidence(0.5)) == pytest.approx(41.129, rel=2e-5)


def test_a_level_and_its_share_are_inverses():
    assert level_of(0.05) == pytest.approx(0.0513, abs=1e-4)
    assert share_at(level_of(0.37)) == pytest.approx(0.37)
    assert level_of(1 - 2**-52) < level_of(1) == TOP_LEVEL
    assert share_at(TOP_LEVEL) == 1


def by_the_formula(members, level, alpha, is_member, is_wrong):
    ours = [one for one in members if is_member(one)]
    terms = [(is_wrong(one) - alpha, one) for one in ours if one.panel_verdict]
    times = sum(z * min(one.clock, one.left_at) for z, one in terms)
    return np.mean(
        [
            exp(k * (alpha * len(ours) * level + times))
            * prod(1 - k * z for z, one in terms if one.clock <= one.left_at)
            for k in (bet / (1 - alpha) for bet in BETS)
        ]
    )


@pytest.mark.parametrize("seed", range(10))
def test_each_stream_follows_the_formula_whichever_door_its_members_left_by(seed):
    rng = random.Random(seed)
    members = [anyone(rng, 0.9) for _ in range(60)]
    slips, _, good, _ = read(LIMITS, 0.9, members, STANDING).streams
    assert exp(slips.log_evidence(0.9)) == pytest.approx(
        by_the_formula(
            members, 0.9, 0.05, lambda m: "slip" in m.classes, lambda m: m.panel_verdict == "keep"
        )
    )
    assert exp(good.log_evidence(0.9)) == pytest.approx(
        by_the_formula(
            members, 0.9, 0.1, lambda m: m.verdict == "keep", lambda m: m.panel_verdict != "keep"
        )
    )


def test_classes_share_one_risk_and_each_stream_counts_its_own_side():
    streams = read(LIMITS, 0.5, [], STANDING).streams
    assert [(one.kind, one.ceiling, one.risk, one.unreached) for one in streams] == [
        ("failure", 0.05, 0.025, 500),
        ("failure", 0.05, 0.025, 500),
        ("good", 0.1, 0.05, 100),
        ("kept", 0.08, 0.05, 500),
    ]


@pytest.mark.parametrize("recalled_at", [None, 0.1])
@pytest.mark.parametrize(
    ("position", "wrong", "right"),
    [
        (0, ("keep", SLIP), ("reject", SLIP)),
        (2, ("reject", GOOD), ("keep", GOOD)),
        (3, ("keep", SPILL), ("keep", GOOD)),
    ],
)
def test_evidence_at_the_true_excess_has_mean_one(position, wrong, right, recalled_at):
    """There it equals the martingale. The mean is exact, by quadrature over two clocks."""
    level, stops = 0.7, (recalled_at or 0.7, 0.7)
    nodes, weights = np.polynomial.legendre.leggauss(6)

    def outcomes(stop):
        clocks = stop * (nodes + 1) / 2
        yield from zip(clocks, weights * stop / 2 * np.exp(-clocks), strict=True)
        yield TOP_LEVEL, exp(-stop)

    mean = 0
    for (one, p), (other, q) in product(*map(outcomes, stops)):
        both = [member(*wrong, one, stops[0]), member(*right, other, level)]
        wrong_stands, right_stands = one > level and not recalled_at, other > level
        seen = [
            m for m, stands in zip(both, (wrong_stands, right_stands), strict=True) if not stands
        ]
        found = read(LIMITS, level, [*seen, member("", right[1])], STANDING).streams[position]
        members = found.judged + wrong_stands + right_stands
        mean += p * q * exp(found.log_evidence(level, wrong_stands - found.ceiling * members))
    assert mean == pytest.approx(1)


@pytest.mark.parametrize("panel", ["", "keep", "reject"])
@pytest.mark.parametrize("seed", range(8))
def test_an_episode_with_no_label_never_gives_more_evidence_than_any_label_could(seed, panel):
    rng = random.Random(seed)
    level = rng.choice([0.05, 0.5, 3, 8])
    others = [anyone(rng, level) for _ in range(20)]
    for clock in (0, level / 3, level * 0.9, level * 2):
        lost = Member(panel, clock, level * 0.9, None, None)
        cautious = read(LIMITS, level, [*others, lost], STANDING).streams
        for verdict, classes in TRUTHS:
            known = replace(lost, verdict=verdict, classes=frozenset(classes))
            true = read(LIMITS, level, [*others, known], STANDING).streams
            for ours, theirs in zip(cautious, true, strict=True):
                assert ours.log_evidence(level) <= theirs.log_evidence(level) + 1e-12


def test_a_reject_with_no_reason_counts_against_every_class():
    unexplained = Member("keep", 0.01, 0.5, "reject", None)
    slips, spills, good, kept = read(LIMITS, 0.5, [unexplained], STANDING).streams
    assert slips.unknown == spills.unknown == kept.unknown == (0.01,)
    assert good.unknown == ()


def test_what_experts_keep_is_never_a_wrong_keep():
    harmless = member("keep", ("keep", ("slip",)))
    untold = Member("keep", 0.1, 0.5, "keep", None)
    streams = read(LIMITS, 0.5, [harmless, untold], STANDING).streams
    assert [(one.wrong, one.unknown) for one in streams] == [(0, ())] * 4


def test_a_stream_passes_at_its_line_or_when_nothing_of_its_side_stands():
    assert not stream(judged=100).passes(0.8)
    assert stream(judged=100, risk=1 / 18).passes(0.8)
    assert stream(judged=9, wrong=9, unreached=0).passes(0.1)


def test_the_excess_is_the_least_that_reaches_the_line_and_never_more_than_stands():
    excess = stream().least_excess(0.5)
    assert stream().log_evidence(0.5, excess - 1) < log(20) <= stream().log_evidence(0.5, excess)
    assert stream(unreached=3).least_excess(0.5) == 3
    assert stream().least_excess(0) == 1000
    assert stream(judged=300).least_excess(0.5) == 0


def test_evidence_does_not_overflow():
    assert stream(judged=10**6, right=10**5).passes(TOP_LEVEL)
    assert not stream(judged=10**6, wrong=10**5).passes(0.01)


def test_the_statements_give_each_confidence_apart_and_say_when_they_are_weaker():
    good = stream(kind="good", name="", ceiling=0.1, judged=300)
    proved = Reading(level=0.5, streams=(stream(judged=300), good)).statements()
    assert proved[:2] == [
        "Of the episodes in this delivery with failure slip, at most 5% were kept.",
        "Of the good episodes in this delivery, at most 10% were dropped.",
    ]
    assert proved[2].count("95%") == 2
    assert "at least 90%" in proved[2]
    assert len(proved) == 3
    stopped = Reading(level=0.5, streams=(stream(), good)).statements()
    assert "at most 5% and 9 more were kept" in stopped[0]
    assert "weaker" in stopped[-1]
