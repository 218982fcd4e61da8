import numpy as np

from keepset.demo.physics import FPS, JOINTS, Outcome, attempt
from tests.checks.actions.rigs import Recording, flags, outcomes, sound


def test_no_sound_rig_is_flagged():
    assert {seed: found for seed in range(64) if (found := flags(sound(seed)))} == {}


def test_the_demo_has_sound_actions():
    for seed, outcome in enumerate(Outcome):
        one = attempt(outcome, np.random.default_rng(seed))
        assert outcomes(Recording(one.state, one.action, FPS, list(JOINTS))) == []
