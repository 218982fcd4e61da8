"""Changing the signing key: a new file first, then one transaction for every log."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.conf import settings
from django.db import transaction

from inputs.errors import BadInput
from records import envelopes, keys, statements
from records.actions import append_to, key_subject
from records.keys import KEY_FILES, SHORT_ID
from records.models import Log, Rotation
from records.ring import save
from records.statements import KEY_CHANGE
from records.verifier.trust import MAX_KEY_CHANGES, parse_key


@dataclass(frozen=True)
class Known:
    """A key that this installation has had, or that this machine holds."""

    id: str
    state: str
    pem: bytes | None
    # Where this machine holds its private half.
    file: Path | None
    since: datetime | None = None


def known_keys() -> list[Known]:
    """The keys that have been in force, oldest first, and then those that have not."""
    current = keys.current_id() or envelopes.key_id(keys.signing_key().public_key())
    held = keys.ring().keys
    pems = {name: envelopes.pem_of(one.key.public_key()) for name, one in held.items()}
    since: dict[str, datetime | None] = {}
    for rotation in Rotation.objects.order_by("pk"):
        for side in ("old_key", "new_key"):
            pem = rotation.statement["predicate"][side].encode()
            key = parse_key(pem)
            assert key is not None
            pems[name := envelopes.key_id(key)] = pem
            since.setdefault(name, rotation.created_at if side == "new_key" else None)
    since.setdefault(current, None)
    return [
        Known(
            name,
            "in force" if name == current else "retired" if name in since else "unused",
            pems.get(name),
            held[name].file if name in held else None,
            since.get(name),
        )
        for name in since | dict.fromkeys(held)
    ]


def key_named(start: str) -> Known:
    found = [one for one in known_keys() if start and one.id.startswith(start.lower())]
    if len(found) != 1:
        raise BadInput(
            f"{'More than one' if found else 'No'} key here has an id that starts with {start!r}. "
            "`keepset key show` lists them."
        )
    return found[0]


def make_key() -> str:
    """Write a new key in the home folder, and return its id. Nothing is signed with it yet."""
    key = Ed25519PrivateKey.generate()
    name = envelopes.key_id(key.public_key())
    save(key, Path(settings.KEEPSET_HOME, KEY_FILES.replace("*", f".{name[:SHORT_ID]}")))
    return name


@transaction.atomic(durable=True)
def rotate(to: str) -> int:
    """Put the key with this id in force. Returns how many logs changed: none if it was already."""
    keys.hold_rotations()
    old, new = keys.signing_key(), keys.private_key(to)
    if old.public_key() == new.public_key():
        return 0
    if key_named(to).state == "retired":
        raise BadInput(f"The key {to[:SHORT_ID]} is retired, and may be in other hands by now.")
    if Rotation.objects.count() >= MAX_KEY_CHANGES:
        raise BadInput(f"A verifier accepts at most {MAX_KEY_CHANGES:,} changes of key.")
    subjects = [key_subject(new.public_key())]
    change = {
        "old_key": envelopes.pem_of(old.public_key()).decode(),
        "new_key": envelopes.pem_of(new.public_key()).decode(),
    }
    logs = list(Log.objects.select_for_update().order_by("pk"))
    for log in logs:
        append_to(log, KEY_CHANGE, subjects, change, cosigners=[new])
    Log.objects.update(key_id=to)
    payload, _ = statements.encode(kind=KEY_CHANGE, subjects=subjects, predicate=change)
    Rotation.objects.create(key_id=to, envelope=envelopes.sign(payload, old, new).decode())
    return len(logs)
