"""The folder that holds an installation's state."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from inputs.errors import BadInput
from inputs.locations import locate

MOVED = "moved-to-postgres.txt"
OTHERS_AND_GROUP = stat.S_IRWXO | stat.S_IRWXG


def home() -> Path:
    """Where the home is, whether or not it exists. To write there, use `private_home`."""
    return Path(os.environ.get("KEEPSET_HOME") or user_data_path("keepset")).expanduser().resolve()


def private_home() -> Path:
    """The home, made if it is missing, and closed to other users if it is open."""
    path = home()
    with _using_home():
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        mode = stat.S_IMODE(path.stat().st_mode)
        # The sticky bit marks a folder like /tmp, which other programs need open.
        if mode & OTHERS_AND_GROUP and not mode & stat.S_ISVTX:
            # Another's folder stays as its owner made it, as a volume that is given to a group.
            with suppress(PermissionError):
                path.chmod(mode & ~OTHERS_AND_GROUP)
        # Windows gives every folder these bits, and has access lists in their place.
        if os.name == "posix" and path.stat().st_mode & stat.S_IRWXO:
            raise BadInput(
                f"Cannot use {path} as KEEPSET_HOME: it is open to every user of this machine, and "
                "Keepset cannot close it. Run `chmod o-rwx` on it, or name a folder of your own."
            )
    return path


def bucket() -> str:
    """The address that holds what Keepset makes, in place of the home folder. Empty if none."""
    address = os.environ.get("KEEPSET_BUCKET", "").strip()
    if address and isinstance(locate(address), Path):
        raise BadInput(f"KEEPSET_BUCKET is {address!r}, not an address like s3://bucket/folder.")
    return address


def secret_key() -> str:
    """Django's secret key, made on first start."""
    path = private_home() / "secret_key"
    with _using_home():
        with FileLock(path.with_name("setup.lock")):
            if not path.exists():
                draft = path.with_suffix(".new")
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_urlsafe(50))
                draft.rename(path)
        return path.read_text()


def ensure_not_moved() -> None:
    """Refuses the SQLite file that a move left behind, since work on it would fork every log."""
    if (home() / MOVED).exists():
        raise BadInput(
            "This installation has moved to PostgreSQL. Set DATABASE_URL, or to go back to SQLite "
            f"as it was, delete {home() / MOVED}."
        )


@contextmanager
def _using_home() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"Cannot use {home()} as KEEPSET_HOME: {error.strerror}.") from error
