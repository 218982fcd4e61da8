"""The installation's signing key. The database says which is in force, and files hold it."""

from functools import lru_cache
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.conf import settings
from django.db import connection
from filelock import FileLock

from inputs.errors import BadInput
from jobs.actions import Later
from records.envelopes import pem_of
from records.models import Log, Rotation
from records.ring import Ring, save

KEY_FILE = "signing_key.pem"
KEY_FILES = "signing_key*.pem"
SHORT_ID = 16
REMEDY = "Add it to the keys that KEEPSET_KEYS names, or restore it to KEEPSET_HOME from a backup."


class NoKey(BadInput, Later):
    """This machine lacks the key that is in force. Its jobs wait, and nothing is signed."""


def public_pem() -> bytes:
    return pem_of(signing_key().public_key())


def signing_key() -> Ed25519PrivateKey:
    """The key that is in force, made on first use."""
    wanted = current_id()
    return _find(wanted, *_places()) if wanted else _first_key()


def private_key(wanted: str) -> Ed25519PrivateKey:
    """The key with this id. An id names one key for good, so no rotation can outdate the cache."""
    return _remembered(wanted, *_places())


def current_id() -> str | None:
    rotated = Rotation.objects.order_by("pk").values_list("key_id", flat=True).last()
    return rotated or Log.objects.order_by("pk").values_list("key_id", flat=True).first()


def ring() -> Ring:
    return _ring(*_places())


def hold_rotations() -> None:
    """Until this transaction ends, no other rotates the key or begins a log."""
    # SQLite has one writer at a time.
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("LOCK TABLE records_rotation IN EXCLUSIVE MODE")


def _places() -> tuple[Path, str]:
    return Path(settings.KEEPSET_HOME), settings.KEEPSET_KEYS


def _ring(home: Path, shared: str) -> Ring:
    return Ring([*([Path(shared)] if shared else []), *sorted(home.glob(KEY_FILES))])


def _find(wanted: str, home: Path, shared: str) -> Ed25519PrivateKey:
    found = _ring(home, shared)
    if held := found.keys.get(wanted):
        return held.key
    where = f"{shared} and {home}" if shared else home
    said = [f"The signing key {wanted[:SHORT_ID]} is missing from {where}."]
    if found.keys:
        said.append("What is there is not the key that this database's records need.")
    raise NoKey(" ".join([*said, *found.troubles, REMEDY]))


_remembered = lru_cache(maxsize=8)(_find)


def _first_key() -> Ed25519PrivateKey:
    home, shared = _places()
    # Machines that each made a key of their own could not sign for one another.
    if not shared:
        with FileLock((home / KEY_FILE).with_suffix(".lock")):
            if not (home / KEY_FILE).exists():
                save(Ed25519PrivateKey.generate(), home / KEY_FILE)
    found = Ring([Path(shared or home / KEY_FILE)])
    for held in found.keys.values():
        return held.key
    said = f"There is no signing key in {shared or home}."
    raise NoKey(" ".join([said, *found.troubles, "Make one with `keepset key new --out FILE`."]))
