"""One line of records.jsonl, decoded but not yet trusted."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import rfc8785
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from records import envelopes, merkle
from records.errors import Invalid
from records.statements import predicate_type
from records.verifier.shapes import Envelope, Line, Shape, Statement, conform, load


@dataclass(frozen=True)
class Entry:
    line: Line
    raw_envelope: Any

    @classmethod
    def parse(cls, data: bytes, *, what: str) -> "Entry":
        raw = load(data, what=what)
        return cls(conform(Line, raw, what=what), raw["envelope"])

    @property
    def index(self) -> int:
        return self.line.index

    @cached_property
    def statement(self) -> Statement:
        what = f"Record {self.index} was changed: its statement"
        return conform(Statement, load(self.line.envelope.payload, what=what), what=what)

    @cached_property
    def leaf_hash(self) -> bytes:
        try:
            return merkle.leaf_hash(canonical(self.raw_envelope))
        except (ValueError, RecursionError):
            raise Invalid(f"Record {self.index} was changed: it has no RFC 8785 form.") from None

    @property
    def subject(self) -> str:
        """The digest of the first thing that it is about."""
        return self.statement.subject[0].digest.sha256

    def is_a(self, kind: str) -> bool:
        return self.statement.predicate_type == predicate_type(kind)

    def predicate(self, shape: type[Shape]) -> Shape:
        return conform(shape, self.statement.predicate.model_extra, what=f"Record {self.index}")

    def is_signed_by(self, key: Ed25519PublicKey) -> bool:
        return is_signed(self.line.envelope, by=key)


def is_signed(envelope: Envelope, *, by: Ed25519PublicKey) -> bool:
    message = envelopes.signed_bytes(envelope.payload)
    return any(envelopes.is_signature(each.sig, of=message, by=by) for each in envelope.signatures)


def canonical(envelope: dict[str, Any]) -> bytes:
    """Its RFC 8785 form. With only DSSE's own keys, and strings, the faster `json` gives that."""
    is_plain = len(envelope) == 3 and all(
        each.keys() == {"keyid", "sig"} and isinstance(each["keyid"], str)
        for each in envelope["signatures"]
    )
    if not is_plain:
        return rfc8785.dumps(envelope)
    return json.dumps(envelope, ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode()
