"""What a record says: an in-toto Statement v1."""

import hashlib
import json
import re
import secrets
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from records.canonical import canonical

STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
SALT_BYTES = 16
MAX_RECORD_BYTES = 30 * 2**20

# The kinds of record that the verifier interprets.
DECISION = "decision"
RECALL = "recall"
RELEASE = "release"
RUBRIC = "rubric"
SEAT = "seat"
CERTIFICATE = "certificate"
ERASURE = "erasure"
EXPORT = "export"
CERTIFICATE_VOID = "certificate-void"
KEY_CHANGE = "key-change"
KEY_HISTORY = "key-history"
MANIFEST = "manifest"


@dataclass(frozen=True)
class Subject:
    """What a record is about. An episode's file is named by its path under the dataset."""

    name: str
    sha256: str
    annotations: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not re.fullmatch("[0-9a-f]{64}", self.sha256):
            raise ValueError(f"{self.sha256!r} is not a SHA-256 digest in lower-case hex")

    def descriptor(self) -> dict[str, Any]:
        annotations = {"annotations": self.annotations} if self.annotations else {}
        return {"name": self.name, "digest": {"sha256": self.sha256}, **annotations}


@dataclass(frozen=True)
class FreeText:
    """A value that is signed as a salted digest, so that it can be erased later."""

    text: str


@dataclass(frozen=True)
class SaltedText:
    salt: bytes
    content: bytes

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.salt + self.content).hexdigest()

    def as_json(self) -> bytes:
        """The form in which it travels beside its record."""
        salt, text = b64encode(self.salt).decode(), self.content.decode()
        return json.dumps({"salt": salt, "text": text}).encode()


def digest(json_value: Any) -> str:
    """SHA-256, in hex, of the value's RFC 8785 form."""
    return hashlib.sha256(canonical(json_value)).hexdigest()


def predicate_type(kind: str) -> str:
    return f"urn:keepset:record:{kind}:v1"


def encode(
    *, kind: str, subjects: Sequence[Subject], predicate: Mapping[str, Any]
) -> tuple[bytes, list[SaltedText]]:
    """The bytes to sign, and the free text that was taken out of them."""
    if not subjects:
        raise ValueError("A statement needs at least one subject")
    texts = []

    def conceal(value: Any) -> Any:
        match value:
            case str() | int() | float() | None:
                return value
            case FreeText(text):
                salted = SaltedText(secrets.token_bytes(SALT_BYTES), text.encode(errors="replace"))
                texts.append(salted)
                return {"$text": salted.digest}
            case dict() | Mapping():
                return {_escaped(key): conceal(item) for key, item in value.items()}
            case list() | tuple():
                return [conceal(item) for item in value]
        return value

    statement = {
        "_type": STATEMENT_TYPE,
        "subject": [subject.descriptor() for subject in subjects],
        "predicateType": predicate_type(kind),
        "predicate": predicate,
    }
    return canonical(conceal(statement)), texts


def text_digests(payload: bytes) -> set[str]:
    """The digests of free text in an encoded statement."""
    # JSON escapes the quotes inside a string, so only a real marker can match.
    return {found.decode() for found in re.findall(rb'\{"\$text":"([0-9a-f]{64})"\}', payload)}


def revealed(value: Any, texts: Mapping[str, Any]) -> Any:
    """Part of a statement as it was given, with these texts by digest. An absent one is empty."""
    if isinstance(value, list):
        return [revealed(item, texts) for item in value]
    if not isinstance(value, dict):
        return value
    if "$text" in value:
        return texts.get(value["$text"], "")
    return {key.removeprefix("$"): revealed(item, texts) for key, item in value.items()}


def _escaped(key: str) -> str:
    """A leading "$" is doubled, so that no key of a customer's can pass for the marker."""
    return f"${key}" if key.startswith("$") else key
