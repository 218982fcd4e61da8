"""Where the picture changes, kept for a bounded number of frames from start to end."""

import numpy as np

from checks.picture.sampling import Pixels

MOST_MAPS = 512


class ChangeMaps:
    def __init__(self) -> None:
        self.kept: list[Pixels] = []
        self.seen, self.stride = 0, 1

    def add(self, maps: Pixels) -> None:
        """Take the maps of the next frames."""
        self.kept += [one.copy() for one in maps[-self.seen % self.stride :: self.stride]]
        self.seen += len(maps)
        while len(self.kept) > MOST_MAPS:
            self.kept, self.stride = self.kept[::2], 2 * self.stride

    def readings(self) -> dict[str, object]:
        return {"change_maps": np.stack(self.kept), "map_stride": self.stride}
