"""A project's Merkle tree, read from the subtree hashes stored with its records."""

from collections.abc import Iterable, Sequence
from itertools import chain

from accounts.models import Project
from jobs.cursors import rows_of
from records import merkle
from records.merkle import HASH_BYTES, Span
from records.models import Record

# The log's size, with the rows 1, 2, 4, … places from its end, for as long as the next leaf
# completes a subtree. The ORM would need one query for the size and another for the rows.
EDGE = """
    WITH RECURSIVE edge (size, width) AS (
        SELECT MAX("index") + 1, CAST(1 AS BIGINT) FROM records_record WHERE project_id = %s
        UNION ALL
        SELECT size, width * 2 FROM edge WHERE (size + 1) %% (width * 4) = 0
    )
    SELECT size, (
        SELECT subtrees FROM records_record WHERE project_id = %s AND "index" = size - width
    ) FROM edge ORDER BY width
"""


class Edge:
    """All that adding a leaf needs to know of the tree, from one query."""

    def __init__(self, project_id: int) -> None:
        rows = rows_of(EDGE, [project_id, project_id])
        self.size: int = rows[0][0] or 0
        self._siblings = [
            bytes(subtrees[level * HASH_BYTES : (level + 1) * HASH_BYTES])
            for level, (_, subtrees) in enumerate(rows if self.size % 2 else [])
        ]

    def subtrees_ending_in(self, leaf_hash: bytes) -> bytes:
        """What to store with the next leaf: its hash, then that of each subtree it completes."""
        nodes = [leaf_hash]
        for sibling in self._siblings:
            nodes.append(merkle.node_hash(sibling, nodes[-1]))
        return b"".join(nodes)


class Tree:
    """The tree as it stood at one size. Each method makes at most one query."""

    def __init__(self, project: Project, size: int) -> None:
        self.project = project
        self.size = size

    @classmethod
    def current(cls, project: Project) -> "Tree":
        last = project.records.order_by("-index").values_list("index", flat=True).first()
        return cls(project, 0 if last is None else last + 1)

    def root(self) -> bytes:
        return self._hashes([(0, self.size)])[0, self.size]

    def inclusion_proofs(self, indexes: Iterable[int]) -> list[list[bytes]]:
        return self._proofs([merkle.inclusion_path(index, self.size) for index in indexes])

    def consistency_proofs(self, sizes: Iterable[int]) -> list[list[bytes]]:
        return self._proofs([merkle.consistency_path(size, self.size) for size in sizes])

    def _proofs(self, paths: Sequence[Sequence[Span]]) -> list[list[bytes]]:
        hashes = self._hashes(chain.from_iterable(paths))
        return [[hashes[span] for span in path] for path in paths]

    def _hashes(self, spans: Iterable[Span]) -> dict[Span, bytes]:
        parts = {span: merkle.complete_subtrees(*span) for span in set(spans)}
        last_leaves = {end - 1 for _, end in chain.from_iterable(parts.values())}
        rows = Record.objects.filter(project=self.project, index__in=last_leaves)
        stored = dict(rows.values_list("index", "subtrees"))

        def complete(start: int, end: int) -> bytes:
            offset = ((end - start).bit_length() - 1) * HASH_BYTES
            return bytes(stored[end - 1][offset : offset + HASH_BYTES])

        def joined(subtrees: list[Span]) -> bytes:
            left, *rest = subtrees
            return merkle.node_hash(complete(*left), joined(rest)) if rest else complete(*left)

        return {span: joined(subtrees) for span, subtrees in parts.items()}
