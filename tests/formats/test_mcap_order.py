"""MCAP leaves the order of its messages free. Their log times tell which came first."""

import av
import numpy as np
import pytest

from checks.assess import assess
from checks.measure import measure
from episodes.formats.clips import write_clip
from episodes.formats.frames import read_frames
from episodes.formats.signals import read_signals
from episodes.formats.topics import timetable
from episodes.formats.topics.order import time_order
from tests.footage import HEIGHT, WIDTH, number_of, png, scene
from tests.formats.logs import recording
from tests.formats.reading import only_episode
from tests.formats.test_mcap import COMPRESSED, JOINTS, NO_SUMMARY

STEPS = np.arange(30)
PICTURES = [{"format": "png", "data": png(pixels)} for pixels in scene(30)]
ORDERS = {
    "blocks": np.r_[0:10, 20:30, 10:20],
    "start last": np.r_[8:30, 0:8],
    "shuffled": np.random.default_rng(0).permutation(30),
}


def write(folder, order=STEPS, stamps=STEPS / 10, logged=STEPS / 10, pictures=PICTURES, **options):
    with recording(folder / "take.mcap", **options) as log:
        for step in order.tolist():
            at, late_s = float(stamps[step]), float(logged[step] - stamps[step])
            log.send("/top", COMPRESSED, at, pictures[step], late_s=late_s)
            state = {"name": ["a"], "position": [step / 2]}
            log.send("/joint_states", JOINTS, at, state, late_s=late_s)
    return only_episode(folder)


def shown(episode):
    return [number_of(frame.picture) for frame in read_frames(episode, episode.cameras[0])]


def timing(episode):
    found = assess(measure(episode)).findings
    return {(f.check, f.level) for f in found if f.check in ("clock", "timestamp_gap")}


def h264(b_frames):
    encoder = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width, encoder.pix_fmt = HEIGHT, WIDTH, "yuv420p"
    encoder.options = {"crf": "12", "x264-params": f"bframes={b_frames}:b-adapt=0"}
    packets = []
    for step, pixels in enumerate(scene(30)):
        picture = av.VideoFrame.from_ndarray(pixels)
        picture.pts = step
        packets += encoder.encode(picture)
    return {one.pts: {"format": "h264", "data": bytes(one)} for one in packets + encoder.encode()}


@pytest.mark.parametrize("options", [{}, NO_SUMMARY, {"use_chunking": False}])
@pytest.mark.parametrize("order", ORDERS.values(), ids=ORDERS)
def test_any_order_reads_as_the_order_in_time(tmp_path, monkeypatch, order, options):
    monkeypatch.setattr(timetable, "HELD_BYTES", 10_000)
    episode = write(tmp_path, order, **options)
    assert shown(episode) == STEPS.tolist()
    signal = read_signals(episode)["/joint_states"]
    assert signal.values[:, 0].tolist() == (STEPS / 2).tolist()
    assert np.allclose(signal.times, STEPS / 10, atol=1e-5)
    assert episode.duration_s == pytest.approx(2.9)


def test_a_file_out_of_order_plays_in_order_and_has_no_finding_on_its_clock(tmp_path):
    episode = write(tmp_path, ORDERS["start last"])
    times = write_clip(episode, episode.cameras[0], tmp_path / "clip.mp4")
    assert np.allclose(times, STEPS / 10, atol=1e-3)
    assert timing(episode) == set()


@pytest.mark.parametrize("back_s", [0.65, 100])
@pytest.mark.parametrize("recorder_too", [False, True])
def test_a_clock_that_was_set_back_is_flagged_and_not_sorted(tmp_path, back_s, recorder_too):
    stamps = STEPS / 10 - (back_s if recorder_too else min(back_s, 3)) * (STEPS >= 15)
    episode = write(tmp_path, stamps=stamps, logged=stamps if recorder_too else STEPS / 10)
    assert ("clock", "flag") in timing(episode)
    assert shown(episode) == STEPS.tolist()


def test_a_video_stream_reaches_its_decoder_in_the_order_that_it_needs(tmp_path):
    plain, with_b_frames = h264(0), h264(2)
    assert shown(write(tmp_path, STEPS ^ 1, pictures=plain)) == STEPS.tolist()
    sent = np.array([*with_b_frames])
    assert sent.tolist() != STEPS.tolist()
    assert shown(write(tmp_path, sent, pictures=with_b_frames)) == STEPS.tolist()


@pytest.mark.parametrize("seed", range(20))
def test_blocks_of_a_jittery_stream_are_sorted_however_they_lie(seed):
    rng = np.random.default_rng(seed)
    times = np.cumsum(rng.uniform(0.7e8, 1.3e8, 300)).astype(np.uint64)
    blocks = np.split(times, np.unique(rng.integers(1, 300, rng.integers(1, 12))))
    written = np.concatenate([blocks[index] for index in rng.permutation(len(blocks))])
    order = time_order(written)
    assert (written if order is None else written[order]).tolist() == times.tolist()
