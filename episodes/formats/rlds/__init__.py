"""RLDS as TensorFlow Datasets writes it, read without TensorFlow. Imported only for such data."""

from episodes.formats.rlds.reader import read_rlds
from episodes.formats.rlds.streams import contents, read_steps, read_stills

__all__ = ["contents", "read_rlds", "read_steps", "read_stills"]
