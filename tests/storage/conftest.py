import pytest

from records.keys import KEY_FILE, public_pem
from tests.buckets import bucket, real_bucket, weed
from tests.start.conftest import lead

__all__ = ["bucket", "lead", "real_bucket", "weed"]


@pytest.fixture
def moving(transactional_db, settings, tmp_path_factory, bucket):
    """Each call gives this process another, empty home folder."""
    settings.KEEPSET_BUCKET = "s3://robots/own"

    def move():
        settings.KEEPSET_HOME = tmp_path_factory.mktemp("home")
        return settings.KEEPSET_HOME

    # The signing key is no part of the store.
    public_pem()
    settings.KEEPSET_KEYS = str(settings.KEEPSET_HOME / KEY_FILE)
    return move
