import pytest

from tests.installations import PAIRS
from tests.released import interface

# The changelog says what has taken their place.
GONE = {
    "/projects/<uuid:project_id>/audits/batches/<uuid:batch_id>/ release",
    "/projects/<uuid:project_id>/audits/batches/<uuid:batch_id>/draw release-draw",
}


@pytest.mark.parametrize("release", PAIRS, ids=lambda release: release.name)
def test_every_released_command_option_and_route_is_still_there(release):
    released = (release / "interface.txt").read_text().splitlines()
    assert "keepset run --rubric VALUE" in released
    assert set(released) - set(interface.lines()) == GONE
