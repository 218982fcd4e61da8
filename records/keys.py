"""The installation's signing key."""

from functools import lru_cache
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat
from django.conf import settings
from filelock import FileLock

from inputs.errors import BadInput
from records.envelopes import key_id
from records.files import replacing
from records.models import Log

KEY_FILE = "signing_key.pem"
REMEDY = "Restore it from a backup, or set KEEPSET_HOME to the folder that holds it."


def public_pem() -> bytes:
    return signing_key().public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)


def private_key(wanted: str) -> Ed25519PrivateKey:
    """The key with this id. An id names one key for good, so no rotation can outdate the cache."""
    return _private_key(Path(settings.KEEPSET_HOME), wanted)


@lru_cache(maxsize=8)
def _private_key(home: Path, wanted: str) -> Ed25519PrivateKey:
    return signing_key()


def signing_key() -> Ed25519PrivateKey:
    """The key that this database's logs are signed with, made on first use."""
    path = Path(settings.KEEPSET_HOME) / KEY_FILE
    try:
        if not path.exists():
            _create(path)
        key = serialization.load_pem_private_key(path.read_bytes(), password=None)
    except OSError as error:
        raise BadInput(f"Cannot use the signing key {path}: {error.strerror}.") from error
    except (ValueError, TypeError, UnsupportedAlgorithm) as error:
        raise BadInput(f"The signing key {path} is damaged. {REMEDY}") from error
    if not isinstance(key, Ed25519PrivateKey):
        raise BadInput(f"The signing key {path} is not an Ed25519 key. {REMEDY}")
    if Log.objects.exclude(key_id=key_id(key.public_key())).exists():
        raise BadInput(f"{path} is not the key that signed this database's records. {REMEDY}")
    return key


def _create(path: Path) -> None:
    with FileLock(path.with_suffix(".lock")):
        if path.exists():
            return
        if Log.objects.exists():
            raise BadInput(f"The database has records, but their key {path} is missing. {REMEDY}")
        pem = Ed25519PrivateKey.generate().private_bytes(
            Encoding.PEM, PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        with replacing(path, mode=0o600) as file:
            file.write(pem)
