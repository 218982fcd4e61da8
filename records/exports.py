"""Signing a folder that is handed over, so that any change to it shows."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.db.models import Q, QuerySet

from accounts.models import Project
from records import layout
from records.actions import append
from records.bundles import write_bundle
from records.chunking import chunks
from records.envelopes import key_id
from records.files import names_under, sha256_of
from records.keys import private_key, public_pem
from records.models import Record
from records.statements import EXPORT, Subject
from records.verifier.trust import parse_key

# Small records keep the log's lock brief, and what its readers hold at once small.
FILES_PER_RECORD = 500


def list_files(folder: Path) -> dict[str, str]:
    """Add the public key and the checksums to an export. Returns each file's SHA-256, by name."""
    (folder / layout.PROOF).mkdir(parents=True, exist_ok=True)
    (folder / layout.EXPORT_KEY).write_bytes(public_pem())
    files = {name: sha256_of(folder / name) for name in sorted(names_under(folder))}
    with (folder / layout.EXPORT_CHECKSUMS).open("w", newline="", encoding="utf-8") as file:
        file.writelines(f"{digest}  {name}\n" for name, digest in files.items())
    return files | {layout.EXPORT_CHECKSUMS: sha256_of(folder / layout.EXPORT_CHECKSUMS)}


def sign_export(
    *,
    project: Project,
    folder: Path,
    files: Mapping[str, str],
    predicate: Mapping[str, Any],
    records: QuerySet[Record],
) -> None:
    """Log these files, and add a bundle of that and of `records`. Call it outside a transaction."""
    export, parts = str(uuid4()), -(-len(files) // FILES_PER_RECORD)
    previous: list[Record] = []
    for part, names in enumerate(chunks(files, FILES_PER_RECORD), 1):
        record = append(
            project=project,
            kind=EXPORT,
            subjects=[Subject(name, files[name]) for name in names],
            predicate={**predicate, "export": export, "part": part, "parts": parts},
            cites=previous,
        )
        previous = [record]
    chosen = Record.objects.filter(Q(pk=previous[0].pk) | Q(pk__in=records.values("pk")))
    bundle = folder / layout.EXPORT_BUNDLE
    signer = parse_key(
        write_bundle(project=project, records=chosen, destination=bundle, export=export)
    )
    assert signer is not None
    signature = private_key(key_id(signer)).sign(layout.bundle_message(sha256_of(bundle)))
    (folder / layout.EXPORT_SIGNATURE).write_bytes(signature)
