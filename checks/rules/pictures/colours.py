"""Are red and blue exchanged? It shows only beside the same camera in other episodes."""

from collections.abc import Iterator

import numpy as np

from checks.findings import NotAssessed, Outcome
from checks.measurements import Measurements
from checks.relative.reference import FEWEST, Profile, Reference
from checks.rules.views import Fault, blank, views

SWAPPED = Fault(
    "colours_swapped",
    expected="The colours that this camera shows in other episodes.",
    remedy="Exchange the red and blue channels. The recorder probably wrote BGR as RGB.",
)

WARMTH = "colours_swapped.warmth:"
REGIONS = 12
# In levels of 255. A codec and a drifting white balance move a region by less.
LEAST_SPREAD = 1.0
PLAIN_TINT = 2.0
"""In deviations between episodes. A fainter tint counts as part of a region."""
TURNED_SHARE = 0.7
FEWEST_REGIONS = 4
FITS_BETTER = 2.0


def numbers(episode: Measurements) -> dict[str, float]:
    """Red less blue, in each region of each camera."""
    found: dict[str, float] = {}
    for camera in views(episode):
        seen = ~blank(camera)[camera.still_frames]
        if len(camera.warmth) and seen.any():
            warmth = camera.warmth[seen].mean(axis=0).tolist()
            found |= {_key(camera.name, region): one for region, one in enumerate(warmth)}
    return found


def colours_swapped(profile: Profile, reference: Reference) -> Iterator[Outcome]:
    first = _key("", 0)
    for name in (key.removeprefix(first) for key in profile.numbers if key.startswith(first)):
        keys = [_key(name, region) for region in range(REGIONS)]
        if not all(key in reference.overall for key in keys):
            why = f"It takes {FEWEST} episodes to say what colours a camera usually shows."
            yield NotAssessed(check="colours_swapped", why=why, applies=False)
            continue
        own = np.array([profile.numbers[key] for key in keys])
        usual = np.array([reference.overall[key].median for key in keys])
        spread = np.array([reference.overall[key].spread for key in keys]) + LEAST_SPREAD
        # Another object changes a region or two. Exchanged channels turn every tinted one round.
        weights = np.minimum(np.abs(usual) / spread / PLAIN_TINT, 1)
        turned = np.abs(own + usual) * FITS_BETTER < np.abs(own - usual)
        if weights @ turned < max(FEWEST_REGIONS, TURNED_SHARE * weights.sum()):
            continue
        # Another light shifts all regions alike, and leaves the warmer ones warmer.
        as_swapped = np.abs((own + usual) / spread).mean()
        as_relit = np.abs((own - usual - np.median(own - usual)) / spread).mean()
        if as_swapped < as_relit:
            message = (
                f"Red and blue are exchanged: {turned.sum()} of {REGIONS} parts of the picture "
                "have the opposite tint to that in other episodes."
            )
            yield SWAPPED.throughout(name, message, float(turned.sum()))
        else:
            message = "The tint is the opposite of the usual, as exchanged red and blue would be."
            doubt = SWAPPED.throughout(name, message, float(turned.sum()))
            yield doubt.model_copy(update={"level": "note"})


def _key(camera: str, region: int) -> str:
    return f"{WARMTH}{region}:{camera}"
