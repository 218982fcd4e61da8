import av
import numpy as np
import pytest

from checks.measurements import Footage
from checks.picture import meter
from checks.rules.pictures import FAMILY
from episodes.formats import NotRead
from episodes.formats.frames import Frame
from tests.checks.pictures.reels import episode, fixed, footage, moving, placed


def test_the_size_of_a_block_does_not_change_the_numbers(monkeypatch):
    whole = footage(moving(40))
    monkeypatch.setattr(meter, "BLOCK", 9)
    pieces = footage(moving(40))
    for name, value in whole:
        if isinstance(value, np.ndarray | list):
            np.testing.assert_allclose(getattr(pieces, name), value, atol=1e-3, err_msg=name)


def test_change_is_placed_in_its_region():
    frames = np.zeros((2, 240, 320), np.uint8)
    frames[1, 80:160, 240:] = 100
    assert footage(frames).region_change[1].round().tolist() == [0] * 7 + [100] + [0] * 4


def test_a_long_video_keeps_a_bounded_number_of_stills_from_start_to_end():
    camera = footage(np.zeros((3000, 48, 64), np.uint8))
    assert meter.MOST_STILLS / 2 <= len(camera.stills) <= meter.MOST_STILLS + 1
    assert (camera.still_frames[0], camera.still_frames[-1]) == (0, 2999)


def test_a_stream_may_change_its_size_and_pixel_format():
    reader = meter.Meter()
    view = av.VideoFrame.from_ndarray(fixed(1)[0], format="gray")
    for index, form in enumerate(
        [(320, 240, "yuv420p"), (640, 480, "rgb24"), (160, 120, "gray16le")]
    ):
        reader.add(Frame(index, index, view.reformat(*form), "raw"))
    camera = Footage(name="top").model_copy(update=reader.readings(None))
    assert camera.count == 3
    assert camera.unlike_last.max() < 0.01


def test_a_picture_stored_bottom_up_is_not_read():
    decoder = av.CodecContext.create("rawvideo", "r")
    decoder.width, decoder.height, decoder.pix_fmt = 96, 64, "yuv420p"
    decoder.extradata = b"BottomUp\0"
    [picture] = decoder.decode(av.Packet(bytes(96 * 64 * 3 // 2)))
    with pytest.raises(NotRead, match="cannot be converted"):
        meter.Meter().add(Frame(0, 0, picture, "rawvideo"))


@pytest.mark.parametrize("shape", [(1, 240, 320), (2, 1, 1), (12, 4, 4), (12, 2, 2000)])
def test_any_shape_of_video_can_be_checked(shape):
    measured = episode(np.random.default_rng(0).integers(0, 255, shape, np.uint8))
    assert measured.cameras[0].count == shape[0]
    assert all(np.isfinite(number) for number in FAMILY.numbers(measured).values())
    for check in FAMILY.checks.values():
        assert all(start_s is None or start_s >= 0 for _, start_s, _ in placed(check(measured)))


@pytest.mark.parametrize("film", [fixed, moving])
def test_sound_footage_has_no_findings(film):
    measured = episode(film())
    assert [found for check in FAMILY.checks.values() for found in placed(check(measured))] == []
