import pytest


@pytest.fixture
def waiting(world):
    world.add("good", 2)
    world.run()
    return world
