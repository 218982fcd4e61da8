"""Erasing free text from the log, on the record."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from accounts.models import Project
from records.actions import append
from records.chunking import chunks
from records.models import Record, Text
from records.statements import ERASURE, SaltedText, Subject


def texts_under(record: Record, parts: Any) -> list[int]:
    """The ids of the record's texts that lie in these parts of its statement."""
    wanted = set(_digests(parts))
    rows = record.texts.values_list("pk", "salt", "content") if wanted else ()
    return [pk for pk, salt, text in rows if SaltedText(bytes(salt), bytes(text)).digest in wanted]


def erase(
    *, project: Project, subject: Subject, predicate: Mapping[str, Any], texts: Sequence[int]
) -> Record:
    """Delete these texts with their salts, and sign which records lost some. Use a transaction."""
    indexes: set[int] = set()
    for some in chunks(texts):
        rows = Text.objects.filter(pk__in=some, record__project=project)
        indexes.update(rows.values_list("record__index", flat=True))
        rows.delete()
    said = {**predicate, "texts": sorted(indexes)}
    return append(project=project, kind=ERASURE, subjects=[subject], predicate=said)


def _digests(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and "$text" in value:
        yield value["$text"]
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _digests(item)
