"""Objects in S3-compatible buckets. boto3 is imported only once a bucket is asked something."""

from inputs.buckets.client import Refused, Unavailable
from inputs.buckets.paths import SCHEME, BucketPath
from inputs.buckets.ranges import RangeFile

__all__ = ["SCHEME", "BucketPath", "RangeFile", "Refused", "Unavailable"]
