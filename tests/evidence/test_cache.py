import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from episodes.formats import open_dataset
from evaluators.evidence import frame_cache, stills
from evaluators.evidence.footage import Stretch
from tests.evidence.filming import WHOLE, camera, episode, footage, shown, view
from tests.evidence.reading import numbers_in
from tests.footage import Take, scene, write_lerobot, write_video

EVENTS = [("grasp", 0.74), ("release", 2.31)]
ANOTHER_SEAT = """
import sys
from evaluators.evidence import frame_cache
from evaluators.evidence.footage import Episode, Footage, Path, View

frame_cache.read_frames = None
source, view = Episode.model_validate_json(sys.argv[1]), View.model_validate_json(sys.argv[2])
sys.stdout.buffer.write(Footage(source, view, Path(sys.argv[3])).sheet().jpeg)
assert "django" not in sys.modules
"""


def everything(seen):
    timelines = [seen.timeline(stretch, "low") for stretch in seen.stretches(4)]
    return seen.sheet(), timelines, seen.moments([time_s for _, time_s in EVENTS])


def test_seats_that_ask_at_once_share_one_pass_and_get_the_same_bytes(rig, tmp_path, passes):
    seats = [footage(rig, tmp_path, events=EVENTS) for _ in range(5)]
    assert not list(tmp_path.iterdir())
    with ThreadPoolExecutor(5) as threads:
        first, *others = threads.map(everything, seats)
    assert passes == [30, 30]
    assert others == [first] * 4


def test_another_process_decodes_nothing_and_draws_the_same_bytes(rig, tmp_path):
    footage(rig, tmp_path).timeline(WHOLE)
    given = [rig.model_dump_json(), view(rig).model_dump_json(), tmp_path / "cache"]
    drawn = subprocess.check_output([sys.executable, "-c", ANOTHER_SEAT, *given])
    assert drawn == footage(rig, tmp_path / "elsewhere").sheet().jpeg


def test_seats_that_disagree_on_egocentric_share_one_pass(tmp_path, passes):
    seen = footage(episode(tmp_path, camera(tmp_path), robot=False), tmp_path)
    assert [len(seen.as_egocentric(said).timeline(WHOLE)) for said in (False, True)] == [4, 7]
    assert passes == [30]


def test_cameras_that_end_a_frame_apart_need_no_second_pass(tmp_path, passes):
    short = camera(tmp_path, "short", scene(29, first=100))
    seen = footage(episode(tmp_path, camera(tmp_path), short), tmp_path)
    assert shown(seen.timeline(WHOLE)[-2:]) == {2.8: [28, 128], 2.9: [29, None]}
    assert passes == [30, 29]


def test_a_late_moment_is_sought_and_has_the_bytes_that_playing_gives(long, tmp_path, passes):
    sought = footage(long, tmp_path / "a", 30).moments([3.3, 27.7])
    assert passes == [300, 1, 1]
    assert shown(sought) == {3.3: [33], 27.7: [277]}
    played = footage(long, tmp_path / "b", 30, events=[("grasp", 27.7)]).moments([27.7])
    assert passes == [300, 1, 1, 300]
    assert played[0].jpeg == sought[1].jpeg


def test_clips_of_every_caption_cost_one_more_pass_even_with_no_seeking(tmp_path, passes):
    [source] = open_dataset(write_lerobot(tmp_path / "d", [Take(90)], images=True)).episodes
    captions = [(start, start + 1) for start in range(9)]
    seen = footage(source, tmp_path, 9, captions=captions)
    for start, end in captions:
        clip = shown(seen.clip(Stretch(start, end + 0.5)))
        assert clip[start + 0.75] == [start * 10 + 7]
    assert len(passes) == 2


def test_a_crash_leaves_nothing_that_is_taken_for_a_finished_pass(rig, tmp_path, monkeypatch):
    expected, encode, left = footage(rig, tmp_path / "a").sheet(), stills.encode, iter(range(5))

    def failing(*arguments, **options):
        if next(left, None) is None:
            raise MemoryError
        return encode(*arguments, **options)

    monkeypatch.setattr(stills, "encode", failing)
    with pytest.raises(MemoryError):
        footage(rig, tmp_path).sheet()
    monkeypatch.undo()
    assert footage(rig, tmp_path).sheet() == expected


@pytest.mark.parametrize("left", [0, 2, 0.5, -1, -5])
def test_stills_that_a_power_cut_left_short_are_made_again(rig, tmp_path, left):
    expected = footage(rig, tmp_path).sheet()
    [picture], files = tmp_path.glob("cache/*/*.jpg"), list(tmp_path.glob("cache/*/*.stills"))
    assert len(files) == len(rig.cameras)
    picture.write_bytes(b"")
    for file in files:
        whole = file.read_bytes()
        file.write_bytes(whole[: int(left * len(whole)) if 0 < left < 1 else left])
    assert footage(rig, tmp_path).sheet() == expected


def test_nothing_stale_is_shown_after_a_change(tmp_path, monkeypatch, passes):
    top = camera(tmp_path)

    def at_one(one, **seen):
        return footage(episode(tmp_path, one), tmp_path, **seen).timeline(WHOLE)[1]

    assert numbers_in(before := at_one(top)) == [10]
    assert numbers_in(at_one(top, events=[("grasp", 0.3)])) == [3]
    assert numbers_in(at_one(top.model_copy(update={"start_s": 0.4}))) == [6]
    assert at_one(top.model_copy(update={"name": "side"})).jpeg != before.jpeg
    write_video(tmp_path / top.source.path, scene(first=200))
    assert numbers_in(at_one(top)) == [210]
    passes.clear()
    monkeypatch.setattr(frame_cache, "code_digest", lambda: "newer")
    assert numbers_in(at_one(top)) == [210]
    assert passes == [30]
