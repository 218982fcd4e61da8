from tests.buckets import bucket, real_bucket, weed
from tests.command.conftest import keepset

__all__ = ["bucket", "keepset", "real_bucket", "weed"]
