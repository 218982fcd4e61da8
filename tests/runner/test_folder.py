import shutil
from pathlib import Path

import pytest

from evaluators.runner import starter
from evaluators.runner.folder import IGNORED, Folder
from evaluators.runner.journal import open_journal
from inputs.errors import BadInput
from tests.runner.machine import write_evaluator


def digest(folder, command=("run",)):
    return Folder(folder, command).digest


def put(path, text="x"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_bytes_paths_settings_and_the_command_each_make_a_new_version(tmp_path):
    folder = write_evaluator(tmp_path / "one")
    seen = [digest(folder), digest(folder, ["run", "a b"]), digest(folder, ["run", "a", "b"])]
    for change in (
        lambda: put(folder / "deep/prompt.txt"),
        lambda: put(folder / "deep/prompt.txt", "y"),
        lambda: (folder / "deep").rename(folder / "deeper"),
        lambda: write_evaluator(folder, {"model": "large"}),
        lambda: (put(tmp_path / "shared/lib.py"), (folder / "lib").symlink_to("../shared")),
        lambda: put(tmp_path / "shared/lib.py", "y"),
    ):
        change()
        seen.append(digest(folder))
    assert len(set(seen)) == len(seen)


def test_a_copy_with_caches_logs_and_a_looping_link_is_the_same_version(tmp_path):
    folder = write_evaluator(tmp_path / "one", ignore=["*.log", "out/", "data/*.csv"])
    copy = shutil.copytree(folder, tmp_path / "two")
    for name in ("a/__pycache__/b.pyc", ".git/HEAD", ".env", "a/b.log", "out/c", "data/d.csv"):
        put(copy / name)
    (copy / "loop").symlink_to(".")
    with open_journal(Folder(copy, ["run"])):
        assert digest(copy) == digest(folder)


def test_the_guide_lists_all_that_is_ignored():
    guide = (Path(__file__).parents[2] / "docs/guides/building.md").read_text()
    assert [name for name in IGNORED if f"`{name}`" not in guide] == []


def test_two_runners_cannot_share_a_journal(tmp_path):
    folder = Folder(write_evaluator(tmp_path), ["run"])
    with open_journal(folder), pytest.raises(BadInput, match="Another"), open_journal(folder):
        pass


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("name: a\ntimeout: 3", "line 2: timeout: there is no such field"),
        ("name: a\ndownload: [video]", r"line 2: download\[0\]"),
        ("name: a\nsettings: {since: 2026-01-01}", "line 2: settings: JSON cannot hold"),
    ],
)
def test_a_fault_in_the_settings_is_named_with_its_line(tmp_path, text, why):
    put(tmp_path / "evaluator.yaml", text)
    with pytest.raises(BadInput, match=why):
        digest(tmp_path)


def test_the_starter_overwrites_nothing(tmp_path):
    put(tmp_path / "evaluator.yaml", "mine")
    with pytest.raises(BadInput, match="exists already"):
        starter.write(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
