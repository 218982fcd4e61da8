import json
import re
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from hashlib import sha256
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import Project
from inputs.errors import BadInput
from jobs.prepared import insert, prepared
from records import envelopes, merkle, statements
from records.keys import hold_rotations, private_key, signing_key
from records.models import Log, Manifest, Record, Rotation, Text
from records.statements import KEY_HISTORY, MANIFEST, MAX_RECORD_BYTES, Subject
from records.tree import Edge


def append(
    *,
    project: Project,
    kind: str,
    subjects: Sequence[Subject],
    predicate: Mapping[str, Any],
    cites: Sequence[Record] = (),
) -> Record:
    """Sign a record and add it to the project's log.

    The log stays locked until the caller's transaction ends, so take any other locks first.
    Only a group of writes may take more, because it gives way in a deadlock.
    """
    if not re.fullmatch("[a-z][a-z-]{0,39}", kind):
        raise ValueError(f"{kind!r} cannot name a kind of record")
    if "log" in predicate:
        raise ValueError("The predicate's key 'log' is reserved")
    if any(record.project_id != project.pk for record in cites):
        raise ValueError("A record can cite only records of its own project")

    # Every refusal comes before the first write, so a savepoint would have nothing to undo.
    with nullcontext() if connection.in_atomic_block else transaction.atomic():
        return append_to(_lock(project), kind, subjects, predicate, cites)


def append_to(
    log: Log,
    kind: str,
    subjects: Sequence[Subject],
    predicate: Mapping[str, Any],
    cites: Sequence[Record] = (),
    *,
    cosigners: Sequence[Ed25519PrivateKey] = (),
) -> Record:
    """As `append`, for a caller that holds the lock on this log."""
    edge = Edge(log.project_id)
    now = timezone.now()
    cited = dict(sorted((record.index, record.leaf_hash.hex()) for record in cites))
    place = {
        "origin": log.origin,
        "index": edge.size,
        "time": now.strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        "cites": [{"index": index, "leaf_hash": leaf} for index, leaf in cited.items()],
    }
    payload, texts = statements.encode(
        kind=kind, subjects=subjects, predicate={**predicate, "log": place}
    )
    leaf = envelopes.sign(payload, private_key(log.key_id), *cosigners)
    # A record that no verifier will read would spoil every later bundle.
    if len(leaf) + sum(len(text.as_json()) for text in texts) > MAX_RECORD_BYTES:
        raise BadInput(f"This {kind} is too large for a record of {MAX_RECORD_BYTES >> 20} MiB.")

    record = Record(
        project_id=log.project_id,
        index=edge.size,
        kind=kind,
        created_at=now,
        cited_indexes=list(cited),
        subtrees=edge.subtrees_ending_in(merkle.leaf_hash(leaf)),
        envelope=leaf.decode(),
    )
    insert(record)
    insert(*(Text(record=record, salt=text.salt, content=text.content) for text in texts))
    return record


# Durable: a checkpoint over a record that is then rolled back would be a fork of the log.
@transaction.atomic(durable=True)
def append_manifest(
    *, project: Project, ranges: Sequence[tuple[int, int]], digest: str, export: str | None = None
) -> Record:
    """The manifest record for a bundle's contents, appended unless the log has it already."""
    _lock(project)
    if known := Manifest.objects.filter(record__project=project, digest=digest).first():
        return known.record
    record = append(
        project=project,
        kind=MANIFEST,
        subjects=[Subject("leaf-hashes", digest)],
        predicate={"records": ranges} | ({"export": export} if export else {}),
    )
    Manifest.objects.create(record=record, digest=digest)
    return record


@prepared
def _locked(project_id: int) -> QuerySet[Log]:
    return Log.objects.select_for_update().filter(project=project_id)


def _lock(project: Project) -> Log:
    for log in _locked(project.pk):
        return log
    hold_rotations()
    key = signing_key().public_key()
    defaults = {"origin": f"keepset/{project.public_id}", "key_id": envelopes.key_id(key)}
    log, is_new = Log.objects.select_for_update().get_or_create(project=project, defaults=defaults)
    changes = Rotation.objects.order_by("pk").values_list("envelope", flat=True)
    if is_new and changes:
        # So that whoever holds an earlier key can check this log too.
        append_to(log, KEY_HISTORY, [key_subject(key)], {"changes": list(map(json.loads, changes))})
    return log


def key_subject(key: Ed25519PublicKey) -> Subject:
    return Subject("public.pem", sha256(envelopes.pem_of(key)).hexdigest())
