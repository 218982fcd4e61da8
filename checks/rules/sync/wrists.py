"""Does each wrist view move with its own arm?"""

from collections.abc import Iterator

from checks.findings import Finding, Level, NotAssessed, Outcome
from checks.measurements import Footage, Measurements
from checks.rules.coverage import unseen
from checks.rules.sync.activity import sides_of
from checks.rules.sync.alignment import View, views
from episodes.formats.episode import Side
from episodes.formats.roles.names import mount_of, side_of

OTHER: dict[Side, Side] = {"left": "right", "right": "left"}
FOLLOWS = 0.4
CLEAR_LEAD = 0.5
# A view that is carried changes far more than one that watches from an arm at rest.
CARRIED = 2


def cameras_swapped(episode: Measurements) -> Iterator[Outcome]:
    wrists = {camera.name: side for camera in episode.cameras if (side := _arm_of(camera))}
    if set(wrists.values()) != set(OTHER):
        yield from unseen("cameras_swapped", [], kind="left and right wrist cameras")
        return
    cameras = [camera for camera in episode.cameras if camera.name in wrists]
    yield from unseen("cameras_swapped", [*cameras, *episode.logs], kind="camera")
    joints = [t for log in episode.logs for t in log.traces if t.role in ("state", "action")]
    if not {side for trace in joints for side in sides_of(trace)} >= set(OTHER):
        why = "No log says which joints are the left arm's, and which the right's."
        yield NotAssessed(check="cameras_swapped", why=why, applies=bool(joints))
        return
    pair = [
        (view, wrists[view.camera.name]) for view in views(episode) if view.camera.name in wrists
    ]
    leads = [_lead(view, side, pair) for view, side in pair]
    if min(leads) > 0 and sum(leads) >= CLEAR_LEAD * len(leads):
        yield from (_finding(view, side, "flag") for view, side in pair)
    elif max(leads) >= 2 * CLEAR_LEAD:
        yield _finding(*pair[leads.index(max(leads))], "note")
    elif sum(leads) > -CLEAR_LEAD and not any(camera.failure for camera in cameras):
        why = "The arms move too much alike, or too little, to tell which carries which camera."
        yield NotAssessed(check="cameras_swapped", why=why, applies=True)


def _arm_of(camera: Footage) -> Side | None:
    carried = (camera.mount or mount_of(camera.name)) == "wrist"
    return (camera.side or side_of(camera.name)) if carried else None


def _lead(view: View, side: Side, pair: list[tuple[View, Side]]) -> float:
    """The evidence that this view is the other arm's; negative if it is its own arm's."""
    own, other = view.matches.get(side), view.matches.get(OTHER[side])
    if own and other and max(own.correlation, other.correlation) >= FOLLOWS:
        return own.lead(other.correlation, own.correlation)
    busiest = max((each for each, _ in pair), key=_change)
    calmest = min((each for each, _ in pair), key=_change)
    if _change(busiest) < CARRIED * _change(calmest):
        return 0
    # One arm rests, so the busier view decides for both.
    declared = next(arm for each, arm in pair if each is busiest)
    fits = {arm: match.correlation for arm, match in busiest.matches.items()}
    if not busiest.best or max(fits.get(arm, 0) for arm in OTHER) < FOLLOWS:
        return 0
    return busiest.best.lead(fits.get(OTHER[declared], 0), fits.get(declared, 0))


def _change(view: View) -> float:
    return view.activity.mean if view.activity else 0


def _finding(view: View, side: Side, level: Level) -> Finding:
    own, other = (
        match.correlation if (match := view.matches.get(arm)) else 0 for arm in (side, OTHER[side])
    )
    seen = f"moves with the {OTHER[side]} arm ({other:.2f}, against {own:.2f} with its own)"
    return Finding(
        check="cameras_swapped",
        level=level,
        stream=view.camera.name,
        message=f"The {side} wrist view {seen if other > own else 'stays calm as its arm moves'}.",
        expected=f"A view that moves with the {side} arm.",
        remedy="Swap the two cameras' names, and bind each name to a serial number.",
        file=view.camera.file,
        value=round(other - own, 3),
    )
