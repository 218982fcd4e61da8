import numpy as np
import pytest

from checks.rules.pictures import light
from checks.rules.views import largest_beside
from tests.checks.pictures.reels import episode, fixed


@pytest.mark.parametrize(("reach", "rank"), [(1, 1), (1, 2), (4, 1), (12, 2)])
def test_the_largest_neighbours_are_those_that_sorting_gives(reach, rank):
    values = np.random.default_rng(reach).random(20)
    padded = np.pad(values, reach)
    around = [np.delete(padded[at : at + 2 * reach + 1], reach) for at in range(20)]
    assert (largest_beside(values, reach, rank) == np.sort(around)[:, -rank]).all()


def test_a_change_of_light_between_two_blocks_is_found(monkeypatch):
    frames = fixed(60).copy()
    frames[20:40] //= 4
    measured = episode(frames)
    [whole] = light.exposure(measured)
    monkeypatch.setattr(light, "BLOCK", 10)
    assert list(light.exposure(measured)) == [whole]
    assert np.flatnonzero(light.flickers(measured.cameras[0])).tolist() == [20, 40]
