"""HDF5 in the layouts of ALOHA and robomimic. Imported only when such a file is met."""

from episodes.formats.hdf5.arrays import read_arrays, read_stills
from episodes.formats.hdf5.reader import read_hdf5

__all__ = ["read_arrays", "read_hdf5", "read_stills"]
