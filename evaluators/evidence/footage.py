"""An episode's footage, as an evaluator may ask for it. It gives away no file's name."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL.Image import Image

from episodes.formats import Episode
from evaluators.evidence.pictures import Detail, Picture
from judgments.view import View


class NoFootage(Exception):
    """No camera of the episode can be shown."""


@dataclass(frozen=True)
class Stretch:
    start_s: float
    end_s: float


class Footage:
    """Making one costs nothing. `folder` caches its stills, for every evaluator that asks."""

    def __init__(self, source: Episode, view: View, folder: Path) -> None:
        raise NotImplementedError

    @property
    def egocentric(self) -> bool:
        raise NotImplementedError

    def cameras(self) -> str:
        """Sentences that say where each view lies in a tiled picture, and how it is mounted."""
        raise NotImplementedError

    def sheet(self, detail: Detail = "high") -> Picture:
        """Sixteen moments, evenly spread from the first frame to the last, in one picture."""
        raise NotImplementedError

    def stretches(self, most_pictures: int = 80) -> list[Stretch]:
        """The whole episode, split at quiet moments so that no timeline holds more than this."""
        raise NotImplementedError

    def timeline(
        self, stretch: Stretch, detail: Detail = "high", *, also_s: Sequence[float] = ()
    ) -> list[Picture]:
        """A picture every second or so. The ends, grasps, releases and `also_s` are sharp."""
        raise NotImplementedError

    def moments(self, times_s: Sequence[float], *, camera: str | None = None) -> list[Picture]:
        """The frames on screen at these times, as sharp as can be: all views, or one alone."""
        raise NotImplementedError

    def clip(self, stretch: Stretch, detail: Detail = "low") -> list[Picture]:
        """Four pictures a second."""
        raise NotImplementedError

    def frames(self, times_s: Sequence[float]) -> list[list[Image]]:
        """For each time, each camera's frame with nothing drawn on it."""
        raise NotImplementedError
