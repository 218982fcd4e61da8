import pytest

from tests.building import hold_contest, prepare


@pytest.fixture
def arena(world):
    """Just enough gold for a round, and two live episodes."""
    world.live = [*world.add("good"), *world.add("bad")]
    return prepare(world, training=1, ranking=2, sealed=8)


@pytest.fixture
def contest(arena):
    return hold_contest(arena, attempts=2)


@pytest.fixture
def small(world):
    """A contest with too little gold to certify anyone."""
    return hold_contest(prepare(world, training=1, ranking=2, sealed=1), attempts=2)
