import pytest

from accounts.actions import ensure_user, grant, make_token
from accounts.models import Role
from tests.live import live_server  # noqa: F401
from tests.runner.machine import Machine


@pytest.fixture
def machine_of(world, live_server, tmp_path):  # noqa: F811
    machines = []

    def set_up(name):
        user = ensure_user(name)
        grant(user, [Role.BUILDER], project=world.project)
        machines.append(Machine(tmp_path / name, live_server.url, make_token("test", actor=user)))
        return machines[-1]

    yield set_up
    for machine in machines:
        machine.shut_down()
