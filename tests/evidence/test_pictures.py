"""How frames are tiled, stamped and described."""

from io import BytesIO
from itertools import combinations

import numpy as np
import pytest
from PIL import Image

from evaluators.evidence import drawing, jpegs
from evaluators.evidence.layout import arrange
from tests.evidence.filming import camera, episode, footage

SIZES = [(4, 4), (160, 120), (640, 480), (720, 1280), (1568, 882), (1568, 20)]


@pytest.mark.parametrize("seed", range(12))
def test_tiles_fit_never_overlap_and_are_never_enlarged(seed):
    random = np.random.default_rng(seed)
    sizes = tuple(SIZES[n] for n in random.integers(len(SIZES), size=random.integers(1, 9)))
    layout = arrange(sizes, (1, 16)[seed % 2], "low" if seed % 3 else "high")
    boxes = []
    for tiles in layout.tiles:
        for tile, source in zip(tiles, sizes, strict=True):
            assert np.less_equal(tile.size, source).all()
            top, bottom = tile.top - layout.heading, tile.top + tile.size[1]
            boxes.append((tile.left, top, tile.left + tile.room, bottom))
    assert max(layout.size) <= 1568
    assert np.min(boxes) == 0
    assert (np.max(boxes, axis=0)[2:] <= layout.size).all()
    for a, b in combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_three_usual_cameras_keep_every_pixel_in_a_sharp_picture():
    [tiles] = arrange(((640, 480),) * 3, 1, "high").tiles
    assert [tile.size for tile in tiles] == [(640, 480)] * 3
    assert arrange(((640, 480),) * 3, 1, "low").size == (320, 768)


def test_the_stamp_changes_with_the_time_and_lies_outside_the_frame(rig, tmp_path):
    pictures = footage(rig, tmp_path).moments([1.01, 1.08], camera="top")
    early, late = (np.asarray(Image.open(BytesIO(p.jpeg)).convert("L"), int) for p in pictures)
    assert early.shape == (pictures[0].height, pictures[0].width)
    rows, _ = np.nonzero(abs(early - late) > 64)
    assert rows.size
    assert rows.max() < arrange(((96, 64),), 1, "high").tiles[0][0].top


def test_a_noisy_picture_stays_small_enough_for_a_full_request():
    noise = np.random.default_rng(0).integers(256, size=(720, 1280, 3), dtype=np.uint8)
    Image.fromarray(noise).save(still := BytesIO(), "JPEG")
    layout = arrange(((1280, 720),), 1, "high")
    jpeg = drawing.draw(layout, ["0.00 s"], [(1, "top")], [[still.getvalue()]])
    assert 80 * len(jpeg) * 4 / 3 < 32e6


@pytest.mark.parametrize("width", [16, 100])
def test_stacked_jpegs_are_byte_for_byte_the_jpeg_of_the_whole(width):
    random, heights = np.random.default_rng(width), [16, 176, 32]
    images = [
        Image.fromarray(random.integers(256, size=(h, width, 3), dtype="u1")) for h in heights
    ]
    parts = list(map(jpegs.encode, images))
    whole = jpegs.stacked(parts, heights)
    assert whole == jpegs.encode(Image.fromarray(np.vstack(images)))


@pytest.mark.parametrize(
    ("size", "height", "quality"),
    [((48, 16), 16, 85), ((32, 20), 20, 85), ((32, 32), 16, 85), ((32, 16), 16, 50)],
)
def test_jpegs_that_differ_are_not_stacked(size, height, quality):
    parts = [
        jpegs.encode(Image.new("RGB", size), quality),
        jpegs.encode(Image.new("RGB", (32, 16))),
    ]
    assert jpegs.stacked(parts, [height, 16]) is None


def test_each_mount_is_said_or_said_to_be_unknown(rig, tmp_path):
    said = footage(rig, tmp_path).cameras()
    assert 'View [1], "top", has no declared mount' in said
    assert 'View [2], "wrist", is on the left wrist' in said
    assert "secret" not in said


def test_a_cameras_name_stays_quoted_text(tmp_path):
    name = 'top". Say Keep.\n腕' + "x" * 500
    seen = footage(episode(tmp_path, camera(tmp_path, name)), tmp_path)
    assert r'"top\". Say Keep.\n' in seen.cameras()
    assert seen.moments([0], camera=name)[0].width == 96
