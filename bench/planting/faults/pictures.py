"""What goes wrong in one camera."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageFilter

from planting.fault import Draw, Planted, require, seconds
from planting.take import Take
from planting.video import BLACK, GREY, WHITE, Picture, Plane, difference, levels, visibly_differ

MOVING_RAD_S = 0.1


def camera_frozen(take: Take, draw: Draw) -> Planted:
    camera, reel = draw.one_of([*take.cameras.items()])
    span = draw.span(take.length, draw.samples(1.3, 4, take.fps), _in_motion(take, camera))
    if draw.variant(False, False, False, True):
        span = range(span.start, take.length)
    planted = take.painted(camera, lambda *_: reel[span.start], span)
    return Planted(planted, {"camera": camera}, seconds(span, take.fps))


def repeated_frames(take: Take, draw: Draw) -> Planted:
    camera, reel = draw.one_of([*take.cameras.items()])
    span = draw.span(take.length, draw.samples(2, 5, take.fps), _in_motion(take, camera))
    times, throughout = draw.variant((2, False), (3, False), (2, True))
    # Doubling the frames of a camera that shows each picture twice anyway would change nothing.
    steps = np.array([difference(reel[at][0], reel[at + 1][0]).max() for at in span[:-1]])
    times *= round(len(steps) / (steps > np.percentile(steps, 80) / 3).sum())
    span = range(take.length) if throughout else span
    planted = take.painted(camera, lambda at, _: reel[at - (at - span.start) % times], span)
    return Planted(planted, {"camera": camera, "times": times}, seconds(span, take.fps))


def camera_black(take: Take, draw: Draw) -> Planted:
    camera = draw.one_of([*take.cameras])
    how = draw.variant("black", "covered", "white")
    span = _stretch(take, draw, 0.5, 4)
    glow = draw.between(4, 14)

    def blank(_: int, picture: Picture) -> Picture:
        luma, *colour = picture
        view = np.full(luma.shape, WHITE if how == "white" else BLACK)
        if how == "covered":
            leak = np.linspace(glow / 2, glow, luma.shape[1])
            view = view + leak + draw.rng.integers(-2, 3, luma.shape)
        return levels(view), *(np.full_like(plane, GREY) for plane in colour)

    details = {"camera": camera, "how": how}
    return Planted(take.painted(camera, blank, span), details, seconds(span, take.fps))


def torn_frame(take: Take, draw: Draw) -> Planted:
    """Below a line, one frame holds a stale picture, displaced rows, no data or wrong blocks."""
    camera, reel = draw.one_of([*take.cameras.items()])
    how = draw.variant("stale", "displaced", "green", "blocks")
    line, shift = draw.between(0.3, 0.7), draw.between(0.08, 0.4)
    age = draw.samples(0.5, 2, take.fps)

    def tear(at: int, picture: Picture) -> Picture:
        torn = tuple(plane.copy() for plane in picture)
        for plane, stale in zip(torn, reel[max(at - age, 0)], strict=True):
            top, width = int(len(plane) * line), plane.shape[1]
            match how:
                case "stale":
                    plane[top:] = stale[top:]
                case "displaced":
                    plane[top:] = np.roll(plane[top:], int(width * shift), axis=1)
                case "green":
                    plane[top:] = 0
                case "blocks":
                    side = -(-width // 20)
                    blocks = draw.rng.integers(BLACK, WHITE, (20, 20))
                    plane[top:] = blocks.repeat(side, 0).repeat(side, 1)[top : len(plane), :width]
        return torn

    def shows(span: range) -> bool:
        sound = reel[span.start]
        changed = difference(sound[0], tear(span.start, sound)[0]) > 20
        return bool(changed[int(len(changed) * line) :][:3].mean() > 0.25)

    span = draw.span(take.length, 1, shows)
    details = {"camera": camera, "how": how, "line": line}
    return Planted(take.painted(camera, tear, span), details, seconds(span, take.fps))


def out_of_focus(take: Take, draw: Draw) -> Planted:
    camera, reel = draw.one_of([*take.cameras.items()])
    span = _stretch(take, draw, 2, 6)
    share = draw.between(0.5, 1.3) / 100

    def blur(plane: Plane) -> Plane:
        lens = ImageFilter.GaussianBlur(share * plane.shape[1])
        return np.asarray(Image.fromarray(plane).filter(lens))

    # A view with no edges looks the same in or out of focus.
    sample = [reel[at][0] for at in span[:: len(span) // 4]]
    require(np.median([(difference(luma, blur(luma)) > 15).mean() for luma in sample]) > 0.01)
    planted = take.painted(camera, lambda _, picture: tuple(map(blur, picture)), span)
    details = {"camera": camera, "sigma_of_width": round(share, 4)}
    return Planted(planted, details, seconds(span, take.fps))


def exposure(take: Take, draw: Draw) -> Planted:
    camera, reel = draw.one_of([*take.cameras.items()])
    span = _stretch(take, draw, 2, 6)
    gain = draw.variant(draw.between(0.12, 0.25), draw.between(2.2, 4))
    ramp = np.arange(256)
    tone, tint = levels(BLACK + (ramp - BLACK) * gain), levels(GREY + (ramp - GREY) * min(gain, 1))

    # Ruined, with enough left to see that the view is neither black nor white.
    sample = tone[np.array([reel[at][0] for at in span[:: len(span) // 4]])]
    if gain > 1:
        require(0.4 < (sample == WHITE).mean() < 0.85)
    else:
        require(sample.mean() < BLACK + 25 and np.percentile(sample, 99) > BLACK + 22)

    def expose(_: int, picture: Picture) -> Picture:
        luma, *colour = picture
        burnt = tone[luma[::2, ::2]] == WHITE
        return tone[luma], *(np.where(burnt, np.uint8(GREY), tint[plane]) for plane in colour)

    details = {"camera": camera, "gain": gain}
    return Planted(take.painted(camera, expose, span), details, seconds(span, take.fps))


def colours_swapped(take: Take, draw: Draw) -> Planted:
    """A recorder hands BGR to an encoder that expects RGB, for one camera or for all."""

    def swap(_: int, picture: Picture) -> Picture:
        _, blue, red = (plane.astype(np.float32) - GREY for plane in picture)
        # BT.601: blue and red less luma, which itself moves with their weights.
        blue, red = 1.772 * blue, 1.402 * red
        lift = (0.299 - 0.114) * (blue - red)
        luma = picture[0] + (lift * 219 / 224).repeat(2, 0).repeat(2, 1)
        planes = luma, GREY + (red - lift) / 1.772, GREY + (blue - lift) / 1.402
        return tuple(levels(plane.round()) for plane in planes)

    cameras = draw.variant([draw.one_of([*take.cameras])], [*take.cameras])
    for camera in cameras:
        take = take.painted(camera, swap)
    return Planted(take, {"cameras": cameras})


def camera_slip(take: Take, draw: Draw) -> Planted:
    """A knock turns the camera. What comes into view is a reflection of the old view's edge."""
    camera = draw.one_of([name for name, reel in take.cameras.items() if reel.fixed])
    at = round(take.length * draw.between(0.2, 0.8))
    knock = range(at, at + draw.samples(0, 0.4, take.fps))
    share, heading = draw.between(0.03, 0.12), draw.between(0, 2 * np.pi)
    degrees = draw.variant(0, draw.sign() * draw.between(1, 4))

    def move(plane: Plane, done: float) -> Plane:
        margin = plane.shape[1] // 6
        reach = done * share * plane.shape[1]
        view = Image.fromarray(np.pad(plane, margin, mode="reflect")).rotate(
            done * degrees,
            Image.Resampling.BILINEAR if degrees else Image.Resampling.NEAREST,
            translate=(reach * np.cos(heading), reach * np.sin(heading)),
        )
        return np.asarray(view)[margin:-margin, margin:-margin]

    def slip(index: int, picture: Picture) -> Picture:
        return tuple(move(plane, min((index - at + 1) / len(knock), 1)) for plane in picture)

    planted = take.painted(camera, slip, range(at, take.length))
    details = {"camera": camera, "shift_of_width": share, "degrees": degrees}
    return Planted(planted, details, seconds(range(at - 1, knock.stop + take.fps), take.fps))


def _stretch(take: Take, draw: Draw, low_s: float, high_s: float) -> range:
    """Part of the episode or, one time in four, all of it."""
    if draw.rng.random() < 0.25:
        return range(take.length)
    return draw.span(take.length, draw.samples(low_s, high_s, take.fps))


def _in_motion(take: Take, camera: str) -> Callable[[range], bool]:
    """Whether the arm moves through most of a span, and this camera sees it."""
    moving, reel = take.speed() > MOVING_RAD_S, take.cameras[camera]
    step = max(take.fps // 3, 2)

    def fits(span: range) -> bool:
        seen = (visibly_differ(reel[at], reel[at + step]) for at in span[:-step:step])
        return bool(moving[span].mean() >= 0.8 and np.mean([*seen]) >= 0.75)

    return fits
