"""Is there a long stretch in which nothing happens?"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from checks.channels import Channel, by_trace, positions
from checks.findings import Finding, NotAssessed, Outcome
from checks.grippers import hands, is_worked
from checks.measurements import Footage, Measurements
from checks.rules.coverage import unseen
from checks.rules.joints.view import NOISE_LEVELS
from checks.rules.views import views
from checks.series import Floats, Mask, runs
from rubrics.thresholds import default

NOTED_S = 2.5
TICK_S = 0.1
WINDOW_S = 0.5
# Of a channel's scale, within one window.
STIR = 0.015
FLICKER_SHARE = 0.25
LEAP_LEVELS = 40
BESIDE_A_STILL_LOG = 3
MOST_TICKS = 100_000


def idle(episode: Measurements, *, threshold: float = default("idle")) -> Iterator[Outcome]:
    cameras, groups = views(episode, fewest=2), by_trace(_telling(episode))
    logs = [log for log in episode.logs if log.failure or any(g[0].log is log for g in groups)]
    colour = views(episode, fewest=0)
    yield from unseen("idle", [*colour, *logs], kind="camera or measured state")
    if not (cameras or groups):
        return
    end_s = max(stream.end_s for stream in [*cameras, *logs])
    if end_s > MOST_TICKS * WINDOW_S:
        why = "A clock leaps by hours, so no pause can be timed."
        yield NotAssessed(check="idle", why=why, applies=True)
        return
    tick_s = max(TICK_S, end_s / MOST_TICKS)
    ticks = np.arange(0, end_s - tick_s / 2, tick_s)
    levels = NOISE_LEVELS * (BESIDE_A_STILL_LOG if groups else 1)
    witnesses = [(group[0].times, _log_stirs(group)) for group in groups]
    witnesses += [(np.array(c.times_s), _picture_stirs(c, levels)) for c in cameras]
    stirs = np.any([np.interp(ticks, times, stir) > 0 for times, stir in witnesses], axis=0)
    for start, stop in runs(~stirs):
        start_s, stop_s = round(start * tick_s, 4), min(round(stop * tick_s, 4), end_s)
        if (seconds := stop_s - start_s) >= min(NOTED_S, threshold):
            where = " or ".join(["the log"] * bool(groups) + ["the picture"] * bool(cameras))
            yield Finding(
                check="idle",
                level="flag" if seconds >= threshold else "note",
                start_s=start_s,
                end_s=stop_s,
                message=f"Nothing moves in {where} for {seconds:.1f} s.",
                expected=f"No pause as long as {threshold:g} s.",
                remedy="Trim the stretch, unless waiting is part of the task.",
                value=round(seconds, 2),
            )


def _telling(episode: Measurements) -> list[Channel]:
    """The joints, and the grippers that are worked, by their commands if nothing measures them."""
    fingers = [finger for hand in hands(episode) for finger in hand]
    joints = [each for each in positions(episode) if each not in fingers]
    return joints and joints + [each for each in fingers if is_worked(each, episode)]


def _log_stirs(group: list[Channel]) -> Mask:
    moving = [each.values / each.scale for each in group if each.moves or each.is_gripper]
    count = len(group[0].values)
    if not moving:
        return np.zeros(count, bool)
    values, rows, reach = np.array(moving), np.arange(count), group[0].rows(WINDOW_S / 2)
    behind = np.abs(values - values[:, np.maximum(rows - 2 * reach, 0)]).max(axis=0)
    ahead = np.abs(values - values[:, np.minimum(rows + 2 * reach, count - 1)]).max(axis=0)
    # Both ways, so that a pause is not cut short by the movement on either side of it.
    stirs: Mask = np.minimum(behind, ahead) > STIR
    stirs[1:] |= np.abs(np.diff(values)).max(axis=0) > 2 * STIR
    return stirs


def _picture_stirs(camera: Footage, levels: float) -> Mask:
    """A keyframe flickers once and faintly, where a movement lasts or leaps."""
    peaks = np.array(camera.peak_change)
    changed = peaks > levels
    reach = max(round(WINDOW_S / (camera.period_s or 1)), 2)
    reach = min(reach, camera.count)
    share: Floats = sliding_window_view(np.pad(changed, reach), 2 * reach + 1).mean(axis=1)
    stirs: Mask = changed & ((share > FLICKER_SHARE) | (peaks > LEAP_LEVELS))
    return stirs
