import numpy as np
import pytest

from checks.findings import NotAssessed
from checks.relative.reference import Profile, Reference
from checks.rules.pictures.colours import colours_swapped, numbers
from tests.checks.pictures.reels import episode, fixed, placed


def kitchen(seed=0, *, cube=(220, 40, 40), cast=0):
    """A wooden table under a bluish wall, with a cube that lies somewhere else each time."""
    frames = np.repeat(fixed(3)[..., None], 3, axis=3) * 0.6 + 40
    frames[:, :80] += [-8, 0, 8]
    frames[:, 80:] += [20, 0, -20]
    left = np.random.default_rng(seed).integers(0, 260)
    frames[:, 150:210, left : left + 60] = cube
    return np.clip(frames + np.array([cast, 0, -cast]), 0, 255).astype(np.uint8)


def profile(frames):
    return Profile(numbers=numbers(episode(frames)))


@pytest.fixture(scope="module")
def reference():
    return Reference.of([profile(kitchen(seed)) for seed in range(6)])


@pytest.mark.parametrize(
    ("frames", "levels"),
    [
        (lambda: kitchen(9), []),
        (lambda: kitchen(9)[..., ::-1], ["flag"]),
        (lambda: kitchen(9, cube=(40, 40, 220)), []),
        (lambda: kitchen(9, cast=-40), []),
        (lambda: kitchen(9)[..., 1], []),
    ],
    ids=["as usual", "exchanged", "a blue cube", "a cold light", "grey"],
)
def test_only_exchanged_red_and_blue_are_flagged(reference, frames, levels):
    assert [level for level, *_ in placed(colours_swapped(profile(frames()), reference))] == levels


def test_a_lone_episode_is_not_assessed():
    alone = profile(kitchen())
    [outcome] = colours_swapped(alone, Reference.of([alone]))
    assert isinstance(outcome, NotAssessed)
    assert not outcome.applies
