"""Do a LeRobot dataset's statistics describe its rows?"""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from checks.normalising import NOTICEABLE, Distortion, is_excerpt
from episodes.formats.episode import Column, Defect
from episodes.formats.lerobot.info import Info
from episodes.formats.lerobot.statistics import Declared, Flaw
from episodes.formats.moments import Moments

ByColumn = Mapping[str, Moments]

stale = partial(
    Defect,
    check="stale_stats",
    expected="Statistics that were computed from these rows.",
    remedy="Compute the statistics again from the rows, before training on them.",
)


def stale_stats(declared: Declared, info: Info, found: Mapping[int, ByColumn]) -> Iterator[Defect]:
    """`found` holds the moments of each episode's rows, by its number."""
    if declared.unreadable:
        message = f"The statistics cannot be read. {declared.unreadable}"
        yield stale(message=message, file=declared.file)
        return
    learnt = {c.name: c for c in info.columns() if c.role in ("state", "action")}
    yield from _flaws(declared, info, learnt)
    said = [defect for column in learnt.values() if (defect := _compared(declared, column, found))]
    yield from said
    if not said and not any(flaw is Flaw.IMPOSSIBLE for _, flaw in declared.flaws):
        yield from _other_episodes(declared, set(found))


def _flaws(declared: Declared, info: Info, learnt: Mapping[str, Column]) -> Iterator[Defect]:
    for (name, flaw), count in declared.flaws.items():
        is_camera = info.features[name].is_camera
        if flaw is Flaw.INCOMPLETE and name not in learnt:
            continue
        # By default, LeRobot normalises pictures by ImageNet's statistics. But it checks the
        # shape of their own when it adds up those of a v2.1 dataset's episodes.
        refused = is_camera and flaw is Flaw.SHAPE and declared.file.endswith(".jsonl")
        # Whichever column shows it, such a file was edited and not computed.
        edited = flaw is Flaw.IMPOSSIBLE and not is_camera
        sure = refused or edited or (name in learnt and flaw is not Flaw.INCOMPLETE)
        where = f", in {count:,} of {declared.entries:,} episodes" if declared.by_episode else ""
        yield stale(
            level="flag" if sure else "note",
            stream=name,
            message=f"The statistics of {name} {flaw.value}{where}.",
            file=declared.file,
        )


def _compared(
    declared: Declared, column: Column, episodes: Mapping[int, ByColumn]
) -> Defect | None:
    """Trainers add up the episodes' statistics, so the harm is that of their sum."""
    given = declared.moments.get(column.name, {})
    found = {index: own[column.name] for index, own in episodes.items() if column.name in own}
    widths = {len(one.mean) for one in (*given.values(), *found.values())}
    if not (given and found) or len(widths) > 1:
        return None
    if any(name == column.name for name, _ in declared.flaws):
        return None
    ours, theirs = Moments.pooled([*found.values()]), Moments.pooled([*given.values()])
    shared = [index for index in found if index in given]
    own = [Distortion.of(given[index], found[index]) for index in shared]
    wrong = sum(bool(one.harmed(is_excerpt=False).any()) for one in own)
    # Where each episode has its own statistics, a larger set has them right.
    excerpt = is_excerpt(theirs, ours) and not wrong
    distortion = Distortion.of(theirs, ours)
    harmed = distortion.harmed(is_excerpt=excerpt)
    relative = not declared.by_episode and _of_chunks(declared, column)
    channels = np.flatnonzero(harmed if harmed.any() else distortion.beyond(NOTICEABLE))
    if len(channels):
        message = _effect(column, distortion, channels.tolist())
    elif wrong:
        message = f"The statistics of {column.name} add up to about the right values."
    else:
        return None
    if wrong:
        message += f" Those of {wrong:,} of {len(shared):,} episodes do not fit their own rows."
    elif relative:
        message += " They seem to be those of relative actions, which suit only such a policy."
    elif theirs.rows not in (None, ours.rows):
        message += f" They are of {theirs.rows:,.0f} rows, and {ours.rows:,.0f} were read."
    level = "flag" if harmed.any() and not relative else "note"
    return stale(level=level, stream=column.name, message=message, file=declared.file)


def _of_chunks(declared: Declared, column: Column) -> bool:
    """LeRobot takes statistics of relative actions over whole chunks, so it counts more rows."""
    action, state = (
        declared.moments.get(name, {}).get(None) for name in ("action", "observation.state")
    )
    if column.name != "action" or not (action and action.rows and state and state.rows):
        return False
    return action.rows > state.rows


def _effect(column: Column, distortion: Distortion, channels: list[int]) -> str:
    first, *others = channels
    is_named = len(column.channels) == len(distortion.shift)
    name = column.channels[first] if is_named else f"channel {first}"
    more = f", and {len(others)} more of its channels are off" if others else ""
    return f"Normalised by its statistics, {name} of {column.name} {distortion.told(first)}{more}."


def _other_episodes(declared: Declared, found: set[int]) -> Iterator[Defect]:
    """Episodes were added since, or renumbered, as LeRobot's own merging does. It does no harm."""
    if declared.by_episode:
        listed = {index for given in declared.moments.values() for index in given}
        lacking = len(found - listed) if listed else 0
    elif given := declared.moments.get("episode_index", {}).get(None):
        lacking = sum(index > given.max[0] for index in found)
    else:
        return
    if lacking:
        yield stale(
            level="note",
            message=f"The statistics date from before {lacking:,} of {len(found):,} episodes "
            "were added or renumbered.",
            file=declared.file,
        )
