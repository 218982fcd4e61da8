"""HDF5 in the layouts of ALOHA, robomimic and EgoDex. Imported only for such a file."""

from episodes.formats.hdf5.arrays import read_arrays, read_stills
from episodes.formats.hdf5.egodex import holds_hands
from episodes.formats.hdf5.reader import read_hdf5

__all__ = ["holds_hands", "read_arrays", "read_hdf5", "read_stills"]
