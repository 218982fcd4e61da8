"""Datasets on disk as episodes, and exact access to their frames and signals. No Django."""

from episodes.formats.discover import open_dataset
from episodes.formats.episode import Camera, Dataset, Defect, Episode
from episodes.formats.errors import NotRead, Unreadable
from episodes.formats.sources import Part

__all__ = [
    "Camera",
    "Dataset",
    "Defect",
    "Episode",
    "NotRead",
    "Part",
    "Unreadable",
    "open_dataset",
]
