from types import SimpleNamespace

import numpy as np

from checks.rules.pictures import light


def lit(draw, count=40):
    """Regions whose light wanders, or steps, by about as much as is worth a closer look."""
    shape = draw.choice([np.linspace(0, 1, count), np.arange(count) > draw.integers(count)])
    swings = np.outer(shape, draw.uniform(-0.7, 0.7) * draw.uniform(0.7, 1, 12))
    levels = 100 * np.exp(swings + draw.normal(0, 0.01, swings.shape))
    still = np.zeros(count)
    return SimpleNamespace(
        count=count, region_light=levels.astype(np.float32), unlike_last=still, clipped=still
    )


def test_light_that_is_passed_over_as_steady_has_no_gain_to_find(monkeypatch):
    draw, seen = np.random.default_rng(0), np.ones(40, bool)
    cameras = [lit(draw) for _ in range(200)]
    steady = [light._barely_changes(np.log(one.region_light + light.PEDESTAL)) for one in cameras]
    monkeypatch.setattr(light, "is_steady", lambda _: True)
    monkeypatch.setattr(light, "_barely_changes", lambda _: False)
    has_gain = [light._gain(one, seen).any() for one in cameras]
    assert set(zip(steady, has_gain, strict=True)) == {(True, False), (False, False), (False, True)}
