"""One client a process, and what its errors mean."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

CONNECT_S, READ_S = 10, 60
CONNECTIONS = 32
REFUSALS = (301, 400, 401, 403, 404)


class Unavailable(Exception):
    """A bucket gave no usable answer, which says nothing of its objects.

    It is neither an `OSError` nor `BadInput`, since readers take those for faults in the data.
    """


class Refused(Unavailable):
    """The bucket's name, the region or the credentials are wrong."""


@contextmanager
def asking(about: object) -> Iterator[Any]:
    """The client. Only the bucket's own word that a key is absent gives `FileNotFoundError`."""
    from boto3.exceptions import Boto3Error
    from botocore import exceptions

    try:
        yield _client(os.getpid())
    except exceptions.ClientError as error:
        said = error.response.get("Error", {})
        if said.get("Code") == "NoSuchKey":
            raise FileNotFoundError(errno.ENOENT, "No such object", str(about)) from error
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        kind = (
            Refused if status in REFUSALS and said.get("Code") != "RequestTimeout" else Unavailable
        )
        cause = said.get("Message") or said.get("Code") or status
        raise kind(f"The bucket answers for {about}: {str(cause).rstrip('.')}.") from error
    except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError) as error:
        remedy = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
        raise Refused(f"There are no credentials for {about}. {remedy}") from error
    except (exceptions.BotoCoreError, Boto3Error) as error:
        raise Unavailable(f"Cannot reach {about}: {error}") from error


@cache
def _client(_pid: int) -> Any:
    """A forked process must not share its parent's connections."""
    from boto3.session import Session
    from botocore.config import Config

    config = Config(
        connect_timeout=CONNECT_S,
        read_timeout=READ_S,
        max_pool_connections=CONNECTIONS,
        retries={"mode": "standard"},
        # Many S3-compatible servers refuse the checksums that boto3 would otherwise add.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    try:
        return Session().client("s3", config=config)
    except ValueError as error:
        raise Refused(f"The AWS settings cannot be used: {error}") from error
