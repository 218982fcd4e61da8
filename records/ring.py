"""The private keys that one machine holds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat

from inputs.errors import BadInput
from records.envelopes import key_id
from records.files import replacing

PEM = re.compile(rb"-----BEGIN ([A-Z ]*)PRIVATE KEY-----.*?-----END \1PRIVATE KEY-----", re.S)


@dataclass(frozen=True)
class Held:
    key: Ed25519PrivateKey
    file: Path


class Ring:
    """Read from files of one or more keys, and from folders of such files."""

    def __init__(self, places: Iterable[Path]) -> None:
        self.keys: dict[str, Held] = {}
        # One bad file must not hide the key that is in force.
        self.troubles: list[str] = []
        for place in places:
            self._read(place, may_be_folder=True)

    def _read(self, path: Path, *, may_be_folder: bool = False) -> None:
        try:
            if not path.is_dir():
                self._take(path)
            elif may_be_folder:
                for file in sorted(path.glob("[!.]*")):
                    self._read(file)
        except OSError as error:
            self.troubles.append(f"Cannot read {path}: {error.strerror}.")

    def _take(self, file: Path) -> None:
        for pem in [found[0] for found in PEM.finditer(file.read_bytes())] or [b""]:
            try:
                key = serialization.load_pem_private_key(pem, password=None)
            except (ValueError, TypeError, UnsupportedAlgorithm):
                self.troubles.append(f"{file} is damaged, encrypted or no private key.")
                continue
            if isinstance(key, Ed25519PrivateKey):
                self.keys.setdefault(key_id(key.public_key()), Held(key, file))
            else:
                self.troubles.append(f"{file} is not an Ed25519 key.")


def save(key: Ed25519PrivateKey, path: Path) -> None:
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, serialization.NoEncryption())
    try:
        with replacing(path, mode=0o600) as file:
            file.write(pem)
    except OSError as error:
        raise BadInput(f"Cannot write the signing key {path}: {error.strerror}.") from error
