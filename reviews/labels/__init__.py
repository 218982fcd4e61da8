"""Label files: verdicts that people made elsewhere. Nothing here knows about Django."""

from reviews.labels.answers import reasons_in
from reviews.labels.file import (
    OUTCOME_FLAGS,
    LabelFile,
    about_others,
    grouped,
    importer_of,
    is_pinned,
)
from reviews.labels.names import loosely
from reviews.labels.reading import SYNONYMS

__all__ = [
    "OUTCOME_FLAGS",
    "SYNONYMS",
    "LabelFile",
    "about_others",
    "grouped",
    "importer_of",
    "is_pinned",
    "loosely",
    "reasons_in",
]
