"""The JSON that the verifier reads. Fields that it does not know are ignored."""

import json
from base64 import b64decode
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, PlainValidator, ValidationError

from records.errors import Invalid
from records.statements import SALT_BYTES


def _decode(value: object) -> bytes:
    if not isinstance(value, str):
        raise ValueError("expected base64")
    # DSSE obliges verifiers to accept the URL-safe alphabet too.
    return b64decode(value.replace("-", "+").replace("_", "/"), validate=True)


Base64 = Annotated[bytes, PlainValidator(_decode)]
Index = Annotated[int, Field(strict=True, ge=0, lt=2**63)]
Proof = Annotated[list[Base64], Field(max_length=64)]


class Signature(BaseModel):
    sig: Base64


class Envelope(BaseModel):
    payload: Base64
    payload_type: Literal["application/vnd.in-toto+json"] = Field(alias="payloadType")
    signatures: list[Signature] = Field(max_length=16)


class Text(BaseModel):
    salt: Base64
    text: str

    @property
    def has_full_salt(self) -> bool:
        """Were any length allowed, the start of a text could be hidden in its salt."""
        return len(self.salt) == SALT_BYTES


class Line(BaseModel):
    index: Index
    envelope: Envelope
    proof: Proof
    texts: list[Text] = []


class Citation(BaseModel):
    index: Index
    leaf_hash: str


class Place(BaseModel):
    origin: str
    index: Index
    time: Any = None
    cites: list[Citation]


class Predicate(BaseModel, extra="allow"):
    log: Place


class Digest(BaseModel):
    sha256: str


class Subject(BaseModel):
    name: str
    digest: Digest
    annotations: dict[str, Any] = Field(default_factory=dict)


class Statement(BaseModel):
    type: Literal["https://in-toto.io/Statement/v1"] = Field(alias="_type")
    subject: list[Subject] = Field(min_length=1)
    predicate_type: str = Field(alias="predicateType")
    predicate: Predicate


class Decision(BaseModel):
    episode: str
    verdict: str
    supersedes: Index | None = None
    made_by_fix: bool = False


class Recall(BaseModel):
    recalls: Index


class CertificateVoid(BaseModel):
    certificate: Index
    why: str
    # True if it only decides nothing more, and still proves what it has decided.
    claim_holds: bool


class KeyChange(BaseModel):
    old_key: str
    new_key: str


class Handover(BaseModel):
    """A key change that is in no log."""

    predicate_type: Literal["urn:keepset:record:key-change:v1"] = Field(alias="predicateType")
    predicate: KeyChange


class KeyHistory(BaseModel):
    changes: list[Envelope]


class Erasure(BaseModel):
    # The decisions on erased footage, and the records that lost free text.
    decisions: list[Index] = []
    texts: list[Index]


class Manifest(BaseModel):
    records: list[tuple[Index, Index]]
    export: str | None = None


class ExportPart(BaseModel):
    export: str


class Consistency(BaseModel):
    earlier: Index
    later: Index
    proof: Proof


Shape = TypeVar("Shape", bound=BaseModel)


def load(data: bytes, *, what: str) -> Any:
    try:
        return json.loads(data.decode(), object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError):
        raise Invalid(f"{what} is not valid JSON, or repeats a key.") from None


def conform(shape: type[Shape], value: object, *, what: str) -> Shape:
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "its top level"
        raise Invalid(f"{what} is malformed at {field[:200]!r}: {first['msg']}.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Parsers disagree on which of two equal keys wins, so a reader could be shown the other."""
    mapping = dict(pairs)
    if len(mapping) != len(pairs):
        raise ValueError
    return mapping
