import math

import numpy as np
import pytest

from checks.findings import Assessment, Finding, NotAssessed
from checks.rank import worst_first
from checks.relative.lengths import LOG_LENGTH, length_outlier
from checks.relative.outliers import outliers
from checks.relative.reference import Profile, Reference


def lasting(seconds, task="pick"):
    return Profile(task=task, numbers={LOG_LENGTH: math.log(seconds)})


@pytest.mark.parametrize(
    ("seconds", "task", "expected"),
    [
        (12, "pick", []),
        (16, "pick", ["note"]),
        (30, "pick", ["flag"]),
        (3, "pick", ["flag"]),
        (30, "fold", []),
        (30, "rare", ["not assessed"]),
    ],
)
def test_a_length_is_judged_beside_its_own_task(seconds, task, expected):
    batch = [lasting(s) for s in (9, 9.5, 10, 10, 10.5, 11)]
    batch += [lasting(s, "fold") for s in (12, 20, 30, 45, 60)]
    outcomes = length_outlier(lasting(seconds, task), Reference.of(batch))
    assert [getattr(outcome, "level", "not assessed") for outcome in outcomes] == expected


def test_only_the_episode_unlike_the_rest_is_noted_with_what_sets_it_apart():
    rows = np.random.default_rng(0).normal(size=(60, 6))
    rows[7, :3] += (12, 9, 9)
    profiles = [Profile(summary=dict(zip("abcdef", row, strict=True)) | {"z": 1}) for row in rows]
    found = outliers(profiles, Reference.of(profiles))
    assert [index for index, outcomes in enumerate(found) if outcomes] == [7]
    assert "most of all in a" in found[7][0].message


def assessed(*findings, unknown=False):
    return Assessment(
        findings=[
            Finding(check=c, level=level, start_s=0, end_s=s, message="", expected="", remedy="")
            for c, level, s in findings
        ],
        not_assessed=[NotAssessed(check="clock", why="", applies=unknown)],
        duration_s=10,
        playable=[],
        summary={},
    )


def test_one_grave_fault_outranks_any_number_of_lesser_ones():
    best_first = [
        assessed(),
        assessed(*[("rough_motion", "note", 10)] * 50),
        assessed(unknown=True),
        assessed(*[("exposure", "flag", 10)] * 50),
        assessed(("camera_frozen", "flag", 1)),
        assessed(("camera_frozen", "flag", 6)),
        assessed(("unreadable", "flag", 0.1)),
    ]
    assert worst_first(best_first) == [6, 5, 4, 3, 2, 1, 0]
