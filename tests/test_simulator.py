import json

import av
import numpy as np
import pyarrow.parquet as pq
import pytest

from keepset.demo.physics import BIN_WIDTH, Outcome, attempt
from keepset.demo.simulator import write_dataset

EPISODES, SEED = 36, 0


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    return folder, write_dataset(folder, episodes=EPISODES, seed=SEED)


def rows(folder, episode):
    return pq.read_table(next(folder.rglob(f"{episode}.parquet"))).to_pydict()


def pictures(folder, episode):
    with av.open(next(folder.rglob(f"{episode}.mp4"))) as video:
        return np.array([frame.to_ndarray()[:240] for frame in video.decode(video=0)], np.int16)


def test_the_metadata_describes_the_files(dataset):
    folder, labels = dataset
    info = json.loads((folder / "meta/info.json").read_text())
    episodes, tasks, stats = (
        [json.loads(line) for line in (folder / f"meta/{name}.jsonl").read_text().splitlines()]
        for name in ("episodes", "tasks", "episodes_stats")
    )
    last = rows(folder, labels[-1].episode)

    assert info["total_episodes"] == len(episodes) == len(stats) == len(labels) == EPISODES
    assert last["index"][-1] + 1 == info["total_frames"] == sum(e["length"] for e in episodes)
    assert episodes[-1]["tasks"] == [tasks[last["task_index"][0]]["task"]]
    assert set(info["features"]) == set(stats[-1]["stats"]) == {*last, "observation.images.side"}
    assert stats[-1]["stats"]["action"]["max"] == np.max(last["action"], axis=0).tolist()
    assert pictures(folder, labels[-1].episode).shape == (40, 240, 320)


def test_every_reason_occurs_and_only_rejects_have_one(dataset):
    _, labels = dataset
    assert {(label.verdict, label.reason) for label in labels} == {
        ("keep", None),
        ("reject", "missed_grasp"),
        ("reject", "dropped_object"),
        ("reject", "recording_fault"),
    }
    assert all(0 < label.start_s < label.end_s <= 4 for label in labels if label.reason)


def test_the_gripper_shuts_on_nothing_when_the_block_is_missed_or_dropped(dataset):
    folder, labels = dataset
    for label in labels:
        if label.reason in ("missed_grasp", "dropped_object"):
            gripper = np.array(rows(folder, label.episode)["observation.state"])[:, -1]
            assert label.start_s <= np.argmax(gripper < 0.02) / 10 <= label.end_s


def test_a_recording_fault_stills_the_picture_while_the_arm_moves(dataset):
    folder, labels = dataset
    for label in labels:
        if label.reason == "recording_fault":
            during = slice(round(label.start_s * 10), round(label.end_s * 10))
            assert label.end_s - label.start_s > 1.5
            assert np.abs(np.diff(pictures(folder, label.episode)[during], axis=0)).mean() < 0.05
            assert np.ptp(rows(folder, label.episode)["observation.state"][during], axis=0)[0] > 0.1


@pytest.mark.parametrize("outcome", Outcome)
def test_the_block_ends_in_the_bin_only_when_the_attempt_succeeds(outcome):
    succeeded = outcome in (Outcome.PLACED, Outcome.PINCHED, Outcome.RIM_IN)
    for seed in range(50):
        motion = attempt(outcome, np.random.default_rng(seed))
        assert (abs(motion.block[-1, 0] - motion.bin_x) < BIN_WIDTH / 2) == succeeded
        assert np.isfinite(motion.state).all()


def test_a_seed_gives_the_same_episodes_whatever_their_number(dataset, tmp_path):
    folder, labels = dataset
    assert write_dataset(tmp_path, episodes=2, seed=SEED) == labels[:2]
    for path in tmp_path.rglob("episode_*"):
        assert path.read_bytes() == (folder / path.relative_to(tmp_path)).read_bytes()
