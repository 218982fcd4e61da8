"""Zarr replay buffers, as Diffusion Policy and UMI write them. Imported only for such data."""

from episodes.formats.replay.reader import read_replay_buffer
from episodes.formats.replay.streams import contents, read_chunks, read_stills

__all__ = ["contents", "read_chunks", "read_replay_buffer", "read_stills"]
