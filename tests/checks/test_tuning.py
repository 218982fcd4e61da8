import inspect
import json

import numpy as np
import pytest
from pydantic import ValidationError

from checks.assess import CHECKS, assess, checks_for
from checks.batch import COMPARISONS
from checks.findings import NotAssessed
from checks.measurements import Failure, Footage, Measurements
from checks.tuning import tuned
from rubrics.measuring import CheckSettings
from rubrics.thresholds import THRESHOLDS
from tests.checks.pictures.reels import footage, moving
from tests.checks.test_command import check
from tests.footage import write_lerobot, write_video


@pytest.fixture(scope="module")
def blinks():
    """Two cameras, each black for 0.3 s and later for 2 s."""
    frames = moving()
    frames[10:13] = frames[40:60] = 0
    top = footage(frames)
    return Measurements(cameras=[top, top.model_copy(update={"name": "side"})])


def said(measurements, *tuning):
    settings = CheckSettings(tuning=tuning)
    return tuned(assess(measurements, checks_for(settings)), settings)


@pytest.mark.parametrize(
    ("tuning", "top", "side"),
    [
        ([], "nf", "nf"),
        ([{"level": "note"}], "nn", "nn"),
        ([{"level": "silent", "stream": "top"}], "", "nf"),
        ([{"level": "silent"}, {"level": "flag", "stream": "side"}], "", "nf"),
        ([{"threshold": 3}], "nn", "nn"),
        ([{"threshold": 2}], "nf", "nf"),
        ([{"threshold": 0.2, "stream": "side"}], "nf", "ff"),
        ([{"threshold": 0.2}, {"threshold": 3, "stream": "side"}], "ff", "nn"),
        ([{"threshold": 0.2}, {"level": "note", "stream": "side"}], "ff", "nn"),
    ],
)
def test_a_check_is_tuned_for_all_streams_or_for_one(blinks, tuning, top, side):
    found = said(blinks, *({"check": "camera_black"} | one for one in tuning)).findings
    black = sorted((f for f in found if f.check == "camera_black"), key=lambda f: f.start_s)
    levels = ["".join(f.level[0] for f in black if f.stream == name) for name in ("top", "side")]
    assert levels == [top, side]


@pytest.mark.parametrize("check", [name for name, one in THRESHOLDS.items() if one.default])
def test_each_check_with_a_default_threshold_takes_another(check):
    rules = [rules[check] for rules in (CHECKS, COMPARISONS) if check in rules]
    defaults = {inspect.signature(rule).parameters["threshold"].default for rule in rules}
    assert defaults == {THRESHOLDS[check].default}


@pytest.mark.parametrize("level", ["note", "silent"])
def test_a_check_that_cannot_flag_holds_no_gate_back(blinks, level):
    lost = Footage(name="wrist", failure=Failure(missing=True, why="The file is absent."))
    partly = blinks.model_copy(update={"cameras": [*blinks.cameras, lost]})

    def blocks(assessment):
        return any(one.applies for one in assessment.not_assessed if one.check == "camera_black")

    assert blocks(said(partly))
    assert blocks(said(partly, {"check": "camera_black", "level": level, "stream": "top"}))
    assert not blocks(said(partly, {"check": "camera_black", "level": level}))


def test_a_silenced_check_says_that_it_did_not_run(blinks):
    skipped = said(blinks, {"check": "camera_black", "level": "silent"}).not_assessed
    assert NotAssessed(check="camera_black", why="It is silenced.", applies=False) in skipped


def test_an_episode_with_nothing_in_it_cannot_be_tuned_sound():
    lost = Footage(name="top", failure=Failure(missing=True, why="The file is absent."))
    found = said(Measurements(cameras=[lost]), {"check": "missing_stream", "level": "silent"})
    assert [(one.check, one.level) for one in found.findings] == [("missing_stream", "flag")]


@pytest.mark.parametrize(
    ("tuning", "cause"),
    [
        ([{"check": "idle"}], "give a level, a threshold or both"),
        ([{"check": "unreadable", "threshold": 2}], "has no threshold"),
        ([{"check": "idle", "threshold": np.nan}], "finite"),
        ([{"check": "idle", "level": "note"}] * 2, "tuned twice"),
    ],
)
def test_a_tuning_that_makes_no_sense_is_refused(tuning, cause):
    with pytest.raises(ValidationError, match=cause):
        CheckSettings(tuning=tuning)


def test_options_tune_the_command_and_its_exit_code(tmp_path):
    video = write_video(tmp_path / "a.mp4")
    stricter = ["--threshold", "low_resolution:camera=2000"]
    assert check(video, *stricter).exit_code == 1
    noted = check(video, *stricter, "--note", "low_resolution", "--json")
    [episode] = json.loads(noted.stdout)["episodes"]
    assert (noted.exit_code, [one["check"] for one in episode["findings"]]) == (
        0,
        ["low_resolution"],
    )


def test_a_finding_on_the_dataset_can_be_silenced_too(tmp_path):
    dataset = write_lerobot(tmp_path, 1, info={"total_episodes": 5})
    assert check(dataset, "--silence", "index_mismatch").exit_code == 0


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--silence=idel", "Did you mean idle"),
        ("--note=idle:cam", "The nearest: camera"),
        ("--threshold=idle", "such as idle=10"),
        ("--threshold=idle=-1", "seconds in which nothing moves"),
        ("--threshold=unreadable=1", "has no threshold"),
    ],
)
def test_a_mistyped_option_names_its_cause(tmp_path, option, cause):
    result = check(write_video(tmp_path / "a.mp4"), option)
    assert result.exit_code == 2
    assert cause in result.stderr


def test_the_command_says_a_habit_once_and_a_ruinous_one_last_of_all(tmp_path):
    for name in "abc":
        write_video(tmp_path / f"{name}.mp4", np.zeros((10 + ord(name), 48, 64, 3), np.uint8))
    result = check(tmp_path)
    assert result.exit_code == 1
    assert result.stdout.count("The picture is black") == 1
    assert "Nearly every episode is ruined by camera_black" in result.stdout
