import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contests.statistics.consensus import VERDICTS, Quorums, consensus
from contests.statistics.pools import GOLD_KEEPS, Answer
from contests.statistics.walks import Pool
from tests.statistics.gold import TERMS, gold


@pytest.mark.parametrize(
    ("votes", "quorums", "verdict"),
    [
        ("keep keep reject", Quorums(2, 3), "keep"),
        ("rework rework keep", Quorums(3, 2), "rework"),
        ("reject rework keep", Quorums(2, 2), None),
        ("keep keep abstain", Quorums(3, 2), None),
        ("keep keep error", Quorums(3, 2), None),
        ("keep keep", Quorums(3, 2), None),
        ("keep keep keep", Quorums(None, 2), None),
        ("reject reject reject", Quorums(2, None), None),
        ("keep reject", Quorums(1, 1), None),
        ("", Quorums(1, 1), None),
    ],
)
def test_only_a_full_quorum_of_identical_votes_decides(votes, quorums, verdict):
    assert consensus(votes.split(), quorums) == verdict


def test_a_quorum_of_no_votes_is_refused():
    with pytest.raises(ValueError, match="at least one vote"):
        Quorums(0, None)


@given(st.lists(st.sampled_from([*VERDICTS, "abstain", "error"]), min_size=1, max_size=7))
def test_the_rule_equals_a_plain_count(votes):
    for quorum in range(len(votes) // 2 + 1, len(votes) + 1):
        counted = next((verdict for verdict in VERDICTS if votes.count(verdict) >= quorum), None)
        assert consensus(votes, Quorums(quorum, quorum)) == counted


@given(st.integers(1, 5), st.integers(0, 70), st.integers(0, 70), st.integers(0))
def test_a_round_counts_what_live_work_would_decide_and_quorums_nest(seats, keeps, slips, seed):
    examples = gold(keep=keeps, slip=slips)
    votes = np.random.default_rng(seed).choice([*VERDICTS, "abstain"], (seats, len(examples)))
    answers = {str(seat): [Answer(vote) for vote in row] for seat, row in enumerate(votes)}

    keep, drop = Pool(examples, answers, TERMS).walk(np.array([range(seats)]))

    for step, quorum in enumerate(range(seats, seats // 2, -1)):
        live = [consensus(episode, Quorums(quorum, quorum)) for episode in votes.T]
        good, bad = live[:keeps], live[keeps:]
        assert keep.correct[step] == good.count("keep")
        assert keep.misses["slip"][step] == bad.count("keep")
        assert drop.correct[step] == bad.count("reject") + bad.count("rework")
        assert drop.misses[GOLD_KEEPS][step] == good.count("reject") + good.count("rework")
    for counts in keep.correct, keep.misses["slip"], drop.correct, drop.misses[GOLD_KEEPS]:
        assert (np.diff(counts, axis=0) >= 0).all()
