import pytest

from tests.buckets import bucket, real_bucket, weed
from tests.start.conftest import lead

__all__ = ["bucket", "lead", "real_bucket", "weed"]


@pytest.fixture
def moving(settings, tmp_path_factory, bucket):
    """Each call gives this process another, empty home folder."""
    settings.KEEPSET_BUCKET = "s3://robots/own"

    def move():
        settings.KEEPSET_HOME = tmp_path_factory.mktemp("home")
        return settings.KEEPSET_HOME

    # The signing key is no part of the store.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "records.keys.settings", type("Home", (), {"KEEPSET_HOME": settings.KEEPSET_HOME})
        )
        yield move
