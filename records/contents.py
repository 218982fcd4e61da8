"""Which records go into a bundle."""

import re
from collections.abc import Iterator
from hashlib import sha256
from itertools import compress, count

from django.db.models import QuerySet

from accounts.models import Project
from records.chunking import chunks
from records.merkle import HASH_BYTES
from records.models import Record
from records.statements import (
    CERTIFICATE,
    CERTIFICATE_VOID,
    ERASURE,
    KEY_CHANGE,
    KEY_HISTORY,
    MANIFEST,
    RELEASE,
    SEAT,
)

CHUNK = 500
ALWAYS = (KEY_HISTORY, KEY_CHANGE, ERASURE)
# The kinds that weaken a record which they cite, with that record's kind.
WEAKENS = {CERTIFICATE_VOID: CERTIFICATE, SEAT: RELEASE}


class Contents:
    """The chosen records, every key change and erasure, and all that they cite, at any remove.

    With a certificate comes every record that voids it, and with a release every later alarm.
    """

    def __init__(self, project: Project, chosen: QuerySet[Record]) -> None:
        self.project = project
        # One byte for each record of the log, set if the bundle holds it.
        self._holds = bytearray()
        cited = self._add(project.records.filter(kind__in=ALWAYS))
        cited |= self._add(chosen, skip_manifests=True)
        self._add_cited(cited)
        while later := self._missing_amendments():
            self._add_cited(set(later))

    def _add_cited(self, cited: set[int]) -> None:
        while cited:
            wanted, cited = cited, set()
            for indexes in chunks(wanted, CHUNK):
                cited |= self._add(self.project.records.filter(index__in=indexes))

    def is_complete_before(self, manifest: Record) -> bool:
        """False if a key change, an erasure, a voiding or an alarm has come since the choice."""
        needed = self.project.records.filter(kind__in=ALWAYS).values_list("index", flat=True)
        missing = (one for one in (*needed, *self._missing_amendments()) if not self._has(one))
        return all(index > manifest.index for index in missing)

    def chunks(self) -> Iterator[QuerySet[Record]]:
        """The records in the order of the log, a few at a time."""
        for indexes in chunks(compress(count(), self._holds), CHUNK):
            yield self.project.records.filter(index__in=indexes).order_by("index")

    def ranges(self) -> list[tuple[int, int]]:
        return [run.span() for run in re.finditer(b"\1+", self._holds)]

    def digest(self) -> str:
        """SHA-256 of the leaf hashes, one after another."""
        digest = sha256()
        for chunk in self.chunks():
            for subtrees in chunk.values_list("subtrees", flat=True):
                digest.update(subtrees[:HASH_BYTES])
        return digest.hexdigest()

    def _has(self, index: int) -> bool:
        return self._holds[index : index + 1] == b"\1"

    def _missing_amendments(self) -> list[int]:
        records, missing = self.project.records, []
        for kind, weakened in WEAKENS.items():
            held = set(
                filter(self._has, records.filter(kind=weakened).values_list("index", flat=True))
            )
            for index, cited in records.filter(kind=kind).values_list("index", "cited_indexes"):
                if not (self._has(index) or held.isdisjoint(cited)):
                    missing.append(index)
        return missing

    def _add(self, records: QuerySet[Record], *, skip_manifests: bool = False) -> set[int]:
        """Take these records in. Returns the indexes that they cite and that are still missing."""
        missing: set[int] = set()
        rows = records.values_list("project_id", "kind", "index", "cited_indexes")
        for project_id, kind, index, cited in rows.iterator():
            if project_id != self.project.pk:
                raise ValueError("A bundle holds the records of one project")
            # Otherwise each bundle of a whole log would differ from the last by its manifest.
            if skip_manifests and kind == MANIFEST:
                continue
            self._holds.extend(bytes(max(0, index + 1 - len(self._holds))))
            self._holds[index] = 1
            missing.update(other for other in cited if not self._holds[other])
        return {index for index in missing if not self._holds[index]}
