"""The folder that holds an installation's state."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from inputs.errors import BadInput
from inputs.locations import locate

MOVED = "moved-to-postgres.txt"


def home() -> Path:
    return Path(os.environ.get("KEEPSET_HOME") or user_data_path("keepset")).expanduser().resolve()


def bucket() -> str:
    """The address that holds what Keepset makes, in place of the home folder. Empty if none."""
    address = os.environ.get("KEEPSET_BUCKET", "").strip()
    if address and isinstance(locate(address), Path):
        raise BadInput(f"KEEPSET_BUCKET is {address!r}, not an address like s3://bucket/folder.")
    return address


def secret_key() -> str:
    """Django's secret key, made on first start together with the folder."""
    path = home() / "secret_key"
    try:
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(home() / "setup.lock"):
            if not path.exists():
                draft = path.with_suffix(".new")
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_urlsafe(50))
                draft.rename(path)
        return path.read_text()
    except OSError as error:
        raise BadInput(f"Cannot use {home()} as KEEPSET_HOME: {error.strerror}.") from error


def ensure_not_moved() -> None:
    """Work on the SQLite file that a move left behind would fork every log."""
    if (home() / MOVED).exists():
        raise BadInput(
            "This installation has moved to PostgreSQL. Set DATABASE_URL, or to go back to SQLite "
            f"as it was, delete {home() / MOVED}."
        )
