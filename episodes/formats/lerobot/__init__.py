"""LeRobot v2.0, v2.1 and v3.0, including what home-made writers make of them."""

from episodes.formats.lerobot.layout import is_lerobot
from episodes.formats.lerobot.reader import read_lerobot

__all__ = ["is_lerobot", "read_lerobot"]
