"""A log's signed head: a C2SP checkpoint in a C2SP signed note."""

import re
from base64 import b64decode, b64encode
from dataclasses import dataclass
from hashlib import sha256

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from records.envelopes import is_signature
from records.errors import Invalid

MAX_NOTE_BYTES = 128 * 1024
NOTE = re.compile(
    r"""
    (?P<text>
        (?P<origin>[^\0-\x1f]+)\n
        (?P<size>0|[1-9][0-9]{0,18})\n
        (?P<root>[A-Za-z0-9+/]{43}=)\n
        (?:[^\0-\x1f]+\n)*
    )\n
    (?P<signatures>(?:—\ [^\0-\x1f\s+]+\ [A-Za-z0-9+/]+=*\n){1,100})
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Checkpoint:
    origin: str
    size: int
    root: bytes
    text: bytes
    # Each is a key's name, then its four-byte id followed by the signature.
    signatures: list[tuple[str, bytes]]

    def is_signed_by(self, key: Ed25519PublicKey) -> bool:
        """Other keys' signatures are ignored; a bad one from this key voids the note."""
        own = [sig[4:] for name, sig in self.signatures if sig[:4] == _key_id(name, key)]
        if not all(is_signature(signature, of=self.text, by=key) for signature in own):
            raise Invalid("The checkpoint was changed after it was signed.")
        return bool(own)


def sign(*, origin: str, size: int, root: bytes, key: Ed25519PrivateKey) -> bytes:
    text = f"{origin}\n{size}\n{b64encode(root).decode()}\n"
    signature = _key_id(origin, key.public_key()) + key.sign(text.encode())
    return f"{text}\n— {origin} {b64encode(signature).decode()}\n".encode()


def parse(note: bytes) -> Checkpoint:
    """What the note claims. Nothing in it is to be trusted before `is_signed_by`."""
    try:
        if len(note) > MAX_NOTE_BYTES or not (found := NOTE.fullmatch(note.decode())):
            raise ValueError
        lines = [line.split(" ") for line in found["signatures"].split("\n")[:-1]]
        signatures = [(name, b64decode(signature)) for _, name, signature in lines]
    except ValueError:
        raise Invalid("The checkpoint is not a well-formed signed note.") from None
    root = b64decode(found["root"])
    return Checkpoint(found["origin"], int(found["size"]), root, found["text"].encode(), signatures)


def _key_id(name: str, key: Ed25519PublicKey) -> bytes:
    return sha256(name.encode() + b"\n\1" + key.public_bytes_raw()).digest()[:4]
