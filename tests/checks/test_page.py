import base64
import io
import json
import os
import re

import av
import numpy as np
import pytest
from PIL import Image

from checks import batch
from checks.findings import Finding
from episodes.formats import open_dataset
from keepset.check_report.stills import stills
from tests.checks.test_command import check
from tests.footage import Take, joints, number_of, scene, write_lerobot, write_video


def shown(address):
    picture = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))
    return number_of(av.VideoFrame.from_image(picture))


@pytest.mark.parametrize("layout", [{"version": "v3.0"}, {"version": "v2.1", "images": True}])
def test_stills_are_the_frames_before_at_and_after_a_finding(tmp_path, layout):
    episode = open_dataset(write_lerobot(tmp_path, [Take(20), Take(50)], **layout)).episodes[1]
    finding = Finding(
        check="torn_frame",
        level="flag",
        stream=episode.cameras[0].name,
        start_s=3.1,
        end_s=3.2,
        message="",
        expected="",
        remedy="",
    )
    found = [(still.label, shown(still.address)) for still in stills(episode, finding, 5)]
    assert found == [("Before", 50), ("At", 51), ("After", 52)]


def test_the_page_is_self_contained_and_keeps_names_as_text(tmp_path):
    frames = scene(40)
    frames[10:25] = 0
    write_video(tmp_path / "data/<b onclick=x>.mp4", frames)
    assert check(tmp_path / "data", "--html", tmp_path / "page.html").exit_code == 1

    page = (tmp_path / "page.html").read_text()
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert sum(source.startswith("data:image/jpeg") for source in sources) >= 3
    assert all(source.startswith(("data:", "#")) for source in sources)
    assert "&lt;b onclick" in page
    assert "<b onclick" not in page


def test_the_later_of_two_copies_is_flagged_and_ranked_first(tmp_path):
    for name, seed in (("a.mp4", 1), ("b.mp4", 2), ("c.webm", 1)):
        write_video(tmp_path / name, scene(seed=seed))
    a, b, c = json.loads(check(tmp_path, "--json").stdout)["episodes"]
    flags = [
        [(f["check"], f["file"]) for f in e["findings"] if f["level"] == "flag"] for e in (a, b, c)
    ]
    assert flags == [[], [], [("duplicate_episode", "a")]]
    assert c["rank"] == 1


def test_a_streams_role_is_shown_and_can_be_overridden(tmp_path):
    write_video(tmp_path / "a.mp4")
    [episode] = json.loads(check(tmp_path, "--json", "--stream", "camera=wrist").stdout)["episodes"]
    assert "wrist" in episode["streams"]["camera"]
    assert "Did you mean 'camera'" in check(tmp_path, "--stream", "camra=wrist").stderr


def test_joint_limits_come_from_a_urdf(tmp_path):
    dataset = write_lerobot(tmp_path / "data", 1)
    joint = open_dataset(dataset).episodes[0].logs[0].columns[0].channels[0]
    (tmp_path / "arm.urdf").write_text(
        f'<robot><joint name="{joint}" type="revolute">'
        '<limit lower="-0.5" upper="0.5"/></joint></robot>'
    )
    assert (
        "joint_limit" in check(dataset, "--urdf", tmp_path / "arm.urdf").stdout.split("Not as")[0]
    )
    (tmp_path / "arm.urdf").write_text("<robot>")
    assert check(dataset, "--urdf", tmp_path / "arm.urdf").exit_code == 2


def test_a_broken_copy_is_no_original_for_a_sound_one(tmp_path):
    next(write_lerobot(tmp_path / "a", 1).rglob("*.mp4")).unlink()
    write_lerobot(tmp_path / "b", 1)
    assert "duplicate_episode" not in check(tmp_path, "--json").stdout


@pytest.mark.parametrize("crash", [lambda: 1 / 0, lambda: os._exit(1)])
def test_an_episode_that_crashes_the_checks_stops_no_other(tmp_path, monkeypatch, crash):
    for seed, name in enumerate("abcd"):
        write_video(tmp_path / f"{name}.mp4", scene(10, seed=seed))
    measure = batch.measure
    monkeypatch.setattr(batch, "measure", lambda e: crash() if e.name == "b" else measure(e))
    episodes = json.loads(check(tmp_path, "--json").stdout)["episodes"]
    assert [episode["duration_s"] for episode in episodes] == [1, None, 1, 1]
    assert [bool(episode["not_read"]) for episode in episodes] == [False, True, False, False]
    assert episodes[1]["findings"] == []


def test_odd_signals_give_true_findings_and_never_tell_the_outcome(tmp_path):
    write_video(tmp_path / "a.mp4")
    rows = np.column_stack([np.arange(30) / 10 + 1.7e9 * (np.arange(30) > 20), joints(30)])
    rows[5, 1] = 1e300
    np.savetxt(tmp_path / "log.csv", rows, delimiter=",", header="t,a,b,c", comments="")
    np.save(tmp_path / "s.npy", [np.nan])
    episode = {
        "name": "take",
        "cameras": [{"name": "top", "file": "a.mp4"}],
        "signals": [
            {"name": "arm", "file": "log.csv", "time": "t", "role": "state"},
            {"name": "success", "file": "s.npy", "fps": 10},
        ],
        "flags": [{"start_s": 1, "end_s": 2, "label": "task failed"}],
    }
    (tmp_path / "keepset.json").write_text(json.dumps({"episodes": [episode]}))
    output = check(tmp_path, "--json").stdout
    [found] = json.loads(output)["episodes"]
    checks = {finding["check"] for finding in found["findings"]}
    assert (found["duration_s"], "missing_values" in checks, "idle" in checks) == (3, True, False)
    assert "success" not in output
    assert "task failed" not in output
