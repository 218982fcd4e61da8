"""Is the picture too dark or too bright?"""

from collections.abc import Iterator

import numpy as np

from checks.findings import Outcome
from checks.measurements import Footage, Measurements
from checks.rules.pictures.viewpoint import is_steady
from checks.rules.views import Fault, blank, frames_in, joined, largest_beside, seconds, views
from checks.series import Floats, Mask, Span, runs

EXPOSURE = Fault(
    "exposure",
    expected="Steady light, with detail in both the shadows and the highlights.",
    remedy="Fix the lighting and lock the exposure. Trim the stretch or drop the episode.",
)

DIM_HIGHLIGHTS = 72
DIM_MEDIAN, PALE_MEDIAN = 70, 180
BURNT_SHARE = 0.4
RUINED_HIGHLIGHTS, RUINED_SHARE = 40, 0.6
GLARING_SHARE = 0.15
SUDDEN_GAIN = 1.4
SLOW_GAIN = 1.8
FLICKER_GAIN = 1.04
ALIKE, UNRELATED = 0.3, 0.5
ONE_WAY = 0.9
MID_GREY = 110
SHORTEST_S = 0.4
# Keeps the noise of a black level from looking like a large gain.
PEDESTAL = 8.0
# Frames worked on at once, which bounds the memory that a long video needs.
BLOCK = 4096


def exposure(episode: Measurements) -> Iterator[Outcome]:
    yield from EXPOSURE.unseen(episode)
    for camera in views(episode):
        seen = ~blank(camera)
        gain, median = _gain(camera, seen), camera.levels[:, 2]
        dark = (camera.levels[:, -1] <= DIM_HIGHLIGHTS) | ((gain < 0) & (median <= DIM_MEDIAN))
        glaring = (camera.clipped >= GLARING_SHARE) | (median >= PALE_MEDIAN)
        bright = (camera.clipped >= BURNT_SHARE) | ((gain > 0) & glaring)
        for look, poor in (("dark", dark & seen), ("bright", bright & seen)):
            for span in joined(runs(poor), frames_in(camera, 0.3)):
                if span == (0, camera.count) or seconds(camera, span) >= SHORTEST_S:
                    yield _finding(camera, span, look, sudden=bool(gain[slice(*span)].any()))


def only_light_changes(camera: Footage, frame: int) -> bool:
    """Whether all that changes into this frame goes one way, as when a lamp comes on.

    A thing that moves darkens one place and brightens another.
    """
    net = (camera.region_light[frame] - camera.region_light[frame - 1]).sum()
    return bool(abs(net) >= ONE_WAY * camera.region_change[frame].sum() > 0)


def flickers(camera: Footage) -> Mask:
    """The frames at which all of the picture brightens or dims."""
    gains = _shared_steps(_logarithms(camera.region_light.copy()))
    flickering: Mask = np.abs(gains) >= np.log(FLICKER_GAIN)
    return flickering


def relit(camera: Footage, frame: int) -> bool:
    """Whether the scene may be the same as in the frame before, in another light or focus."""
    pair = slice(frame - 1, frame + 1)
    steps = camera.region_light[pair].mean(1), camera.edge_width[pair]
    stepped = any(values.max() >= SUDDEN_GAIN * values.min() for values in steps)
    alike = camera.unlike_last[frame] < UNRELATED
    return bool(stepped and alike) or only_light_changes(camera, frame)


def _finding(camera: Footage, span: Span, look: str, *, sudden: bool) -> Outcome:
    frames = slice(*span)
    if look == "dark":
        value = float(np.median(camera.levels[frames, -1]))
        seen = f"its highlights reach only {value:.0f} of 255"
    else:
        value = float(np.median(camera.clipped[frames]))
        middle = np.median(camera.levels[frames, 2])
        seen = f"its median level is {middle:.0f} of 255, and {value:.0%} of it is pure white"
    # A moving camera that passes close to something dark or white is sound.
    ruined = value <= RUINED_HIGHLIGHTS if look == "dark" else value >= RUINED_SHARE
    sure = sudden or ruined or span[1] - span[0] >= camera.count / 2 or is_steady(camera)
    message = f"The picture is too {look} for {seconds(camera, span):.1f} s: {seen}."
    return EXPOSURE.found(camera, span, "flag" if sure else "note", message, value)


def _gain(camera: Footage, seen: Mask) -> Floats:
    """The logarithm of each frame's gain over the camera's proper one; 0 where that is slight."""
    gain = np.zeros(camera.count)
    if seen.sum() < 2:
        return gain
    light = _logarithms(camera.region_light[seen])
    if _barely_changes(light):
        return gain
    # One damaged frame is not a change of light.
    for region in light.T:
        lower, upper = np.minimum(region[:-2], region[2:]), np.maximum(region[:-2], region[2:])
        region[1:-1] = region[1:-1].clip(lower, upper)
    if is_steady(camera):
        usual = np.median(light, axis=0)
        level = np.concatenate([_shared(light[at : at + BLOCK] - usual) for at in _blocks(light)])
        level -= level[_proper(camera, seen, level)]
        gain[seen] = np.where(np.abs(level) >= np.log(SLOW_GAIN), level, 0)
    steps = _shared_steps(light)
    sudden = np.abs(steps) >= np.log(SUDDEN_GAIN)
    sudden &= np.abs(steps) >= 3 * largest_beside(np.abs(steps), 3, rank=2)
    # A change of light leaves the shapes in the picture as they were, and a cut does not.
    unlike = camera.unlike_last[seen]
    sudden &= unlike <= ALIKE + largest_beside(unlike, 2).clip(0, ALIKE)
    if sudden.any():
        level = _settled(np.where(sudden, steps, 0))
        gain[seen] += level - level[_proper(camera, seen, level)]
    return gain


def _barely_changes(light: Floats) -> bool:
    """Whether most regions keep to so narrow a range that no gain of either kind can be found."""
    ranges = np.sort(light.max(0) - light.min(0))
    # A slow gain is the difference of two levels, each of which may be a whole range off.
    return bool(ranges[len(ranges) // 2] < 0.99 * min(np.log(SUDDEN_GAIN), np.log(SLOW_GAIN) / 2))


def _logarithms(light: Floats) -> Floats:
    """In place."""
    light += PEDESTAL
    return np.log(light, out=light)


def _blocks(light: Floats) -> range:
    return range(0, len(light), BLOCK)


def _shared_steps(light: Floats) -> Floats:
    steps = (
        np.diff(light[at : at + BLOCK], axis=0, prepend=light[[max(at - 1, 0)]])
        for at in _blocks(light)
    )
    return np.concatenate([_shared(block) for block in steps])


def _shared(changes: Floats) -> Floats:
    """The change that most regions of a frame have, if nearly all of them go the same way."""
    least, middle, most = np.percentile(changes, (20, 50, 80), axis=1)
    return np.where(np.minimum(least * middle, most * middle) >= middle**2 / 4, middle, 0)


def _settled(steps: Floats) -> Floats:
    """The running sum of steps, where a step that mostly undoes the rest does so exactly."""
    level = np.zeros(len(steps))
    for at in np.flatnonzero(steps):
        reached = level[at] + steps[at]
        undone = abs(reached) < max(abs(level[at]), abs(steps[at])) / 2
        level[at:] = 0 if undone else reached
    return level


def _proper(camera: Footage, seen: Mask, level: Floats) -> int:
    """A frame at the right gain: the one that the episode begins and ends at, or the best."""
    order = np.argsort(level)
    if abs(level[0] - level[-1]) < np.log(SUDDEN_GAIN) / 2:
        return 0
    choices = [int(order[len(order) // 2]), 0, len(level) - 1]
    mean = camera.region_light[seen].mean(1) + PEDESTAL
    faults = np.abs(np.log(mean / MID_GREY)) + 3 * camera.clipped[seen]
    alike = [np.abs(level - level[choice]) < np.log(SUDDEN_GAIN) / 2 for choice in choices]
    return choices[int(np.argmin([np.median(faults[frames]) for frames in alike]))]
