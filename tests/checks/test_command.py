import json
import os
import subprocess
import sys

from click.testing import CliRunner

from keepset.cli import main
from tests.footage import write_lerobot, write_video
from tests.needs import ROOT


def check(*arguments):
    return CliRunner().invoke(main, ["check", *map(str, arguments)])


def test_sound_footage_exits_0_without_django_or_a_home(tmp_path):
    video = write_video(tmp_path / "a.mp4")
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "keepset", "check", video],
        cwd=ROOT,
        env=os.environ | {"KEEPSET_HOME": str(tmp_path / "home")},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "0 flagged" in result.stdout
    assert "django" not in result.stderr
    assert not (tmp_path / "home").exists()


def test_flags_exit_1_with_json_alone_on_stdout(tmp_path):
    next(write_lerobot(tmp_path).rglob("episode_000001.mp4")).unlink()
    result = check(tmp_path, "--json")
    report = json.loads(result.stdout)
    sound, bad = report["episodes"]
    assert result.exit_code == 1
    assert "2 of 2" in result.stderr
    assert (sound["episode"], sound["rank"], report["findings"]) == ("episode_000000", 2, [])
    assert [finding for finding in sound["findings"] if finding["level"] == "flag"] == []
    assert {"check", "level", "stream", "start_s", "end_s", "message"} <= set(bad["findings"][0])
    assert {"check", "why"} <= set(bad["not_assessed"][0])


def test_a_flag_on_the_dataset_alone_exits_1(tmp_path):
    result = check(write_lerobot(tmp_path, 1, info={"total_episodes": 5}))
    assert result.exit_code == 1
    assert "total_episodes is 5" in result.stdout


def test_bad_input_exits_2_with_its_cause(tmp_path):
    result = check(tmp_path / "nowhere")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "does not exist" in result.stderr


def test_a_file_name_is_printed_as_text(tmp_path):
    (tmp_path / "[red]a\x1b[2J.mp4").touch()
    output = check(tmp_path).stdout
    assert r"[red]a\x1b[2J" in output
    assert "\x1b" not in output
