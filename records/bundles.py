"""Writing a bundle: records, with all that is needed to check them offline."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.db.models import QuerySet

from accounts.models import Project
from inputs.errors import BadInput
from records import checkpoints, layout
from records.actions import append_manifest
from records.contents import Contents
from records.envelopes import pem_of
from records.files import replacing
from records.keys import private_key
from records.models import Log, Record, Text
from records.statements import MANIFEST, SaltedText
from records.tree import Tree

EARLIER_BUNDLES = 256


def write_bundle(
    *, project: Project, records: QuerySet[Record], destination: Path, export: str | None = None
) -> bytes:
    """Write these records, what they cite, and a manifest. Call it outside any transaction.

    `export` is the id of the export that the bundle is part of.
    Returns the public key that signed it, in PEM form. Another may be in force by then.
    """
    try:
        with replacing(destination) as file:
            contents, manifest = _settle(project, records, export)
            key = private_key(json.loads(manifest.envelope)["signatures"][0]["keyid"])
            _write(file, contents, manifest, key)
    except OSError as error:
        raise BadInput(f"Cannot write {destination}: {error.strerror}.") from error
    return pem_of(key.public_key())


def _settle(
    project: Project, records: QuerySet[Record], export: str | None
) -> tuple[Contents, Record]:
    while True:
        contents = Contents(project, records)
        ranges, digest = contents.ranges(), contents.digest()
        manifest = append_manifest(project=project, ranges=ranges, digest=digest, export=export)
        if contents.is_complete_before(manifest):
            return contents, manifest


def _write(file: BinaryIO, contents: Contents, manifest: Record, key: Ed25519PrivateKey) -> None:
    project = contents.project
    # Ending the tree at the manifest ties the two: no other manifest fits this checkpoint.
    tree = Tree(project, manifest.index + 1)
    origin = Log.objects.get(project=project).origin
    note = checkpoints.sign(origin=origin, size=tree.size, root=tree.root(), key=key)

    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as bundle:
        with bundle.open(layout.CHECKPOINT, "w") as member:
            member.write(note)
        with bundle.open(layout.RECORDS, "w", force_zip64=True) as member:
            for chunk in contents.chunks():
                member.writelines(_record_lines(tree, chunk))
            member.writelines(_record_lines(tree, Record.objects.filter(pk=manifest.pk)))
        with bundle.open(layout.CONSISTENCY, "w") as member:
            member.writelines(_consistency_lines(tree))


def _record_lines(tree: Tree, records: QuerySet[Record]) -> Iterator[bytes]:
    envelopes = dict(records.values_list("index", "envelope"))
    texts = defaultdict(list)
    rows = Text.objects.filter(record__in=records).order_by("pk")
    for index, salt, content in rows.values_list("record__index", "salt", "content"):
        texts[index].append(SaltedText(bytes(salt), bytes(content)))
    for index, proof in zip(envelopes, tree.inclusion_proofs(envelopes), strict=True):
        yield layout.record_line(
            index=index, envelope=envelopes[index], proof=proof, texts=texts[index]
        )


def _consistency_lines(tree: Tree) -> Iterator[bytes]:
    manifests = tree.project.records.filter(kind=MANIFEST, index__lt=tree.size - 1)
    latest = manifests.order_by("-index").values_list("index", flat=True)[:EARLIER_BUNDLES]
    sizes = [index + 1 for index in latest]
    for size, proof in zip(sizes, tree.consistency_proofs(sizes), strict=True):
        yield layout.consistency_line(earlier=size, later=tree.size, proof=proof)
