"""The members of a bundle, how their lines are written, and where an export keeps its proof."""

import json
from base64 import b64encode
from collections.abc import Iterable

from records.statements import MAX_RECORD_BYTES, SaltedText

CHECKPOINT = "checkpoint"
RECORDS = "records.jsonl"
CONSISTENCY = "consistency.jsonl"

MAX_LINE_BYTES = MAX_RECORD_BYTES + 2 * 2**20

# Neither LeRobot's loader nor Keepset's readers look here.
PROOF = "keepset"
EXPORT_BUNDLE = f"{PROOF}/bundle.zip"
EXPORT_SIGNATURE = f"{PROOF}/bundle.sig"
EXPORT_KEY = f"{PROOF}/public.pem"
EXPORT_CHECKSUMS = f"{PROOF}/SHA256SUMS"


def bundle_message(sha256: str) -> bytes:
    """What an export's signature signs. No envelope or checkpoint begins like it."""
    return f"Keepset export bundle {sha256}".encode()


def record_line(
    *, index: int, envelope: str, proof: Iterable[bytes], texts: Iterable[SaltedText]
) -> bytes:
    return b'{"index": %d, "envelope": %b, "proof": %b, "texts": [%b]}\n' % (
        index,
        envelope.encode(),
        json.dumps(_base64(proof)).encode(),
        b", ".join(text.as_json() for text in texts),
    )


def consistency_line(*, earlier: int, later: int, proof: Iterable[bytes]) -> bytes:
    return (
        json.dumps({"earlier": earlier, "later": later, "proof": _base64(proof)}).encode() + b"\n"
    )


def _base64(hashes: Iterable[bytes]) -> list[str]:
    return [b64encode(value).decode() for value in hashes]
