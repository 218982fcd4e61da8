import pytest

from tests.storage.conftest import bucket, lead, moving

__all__ = ["bucket", "lead", "moving"]


@pytest.fixture(autouse=True)
def home(settings, tmp_path_factory):
    """These tests change keys and delete files."""
    settings.KEEPSET_HOME = tmp_path_factory.mktemp("home")
    return settings.KEEPSET_HOME
