"""Only its owner can enter the home folder, whatever makes it."""

import os
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from inputs.errors import BadInput
from keepset.request import Request
from operations.home import secret_key
from tests.world import video


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("KEEPSET_HOME", str(tmp_path / "data/home"))
    before = os.umask(0o022)
    yield tmp_path / "data/home"
    os.umask(before)


@pytest.fixture
def anothers(home, monkeypatch):
    """A test cannot give a folder away, so it meets the refusal that another's folder gives."""

    def refuse(path, mode):
        raise PermissionError(1, "Operation not permitted")

    home.mkdir(parents=True)
    monkeypatch.setattr(Path, "chmod", refuse)
    return home


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_an_archive_is_unpacked_into_a_private_home(db, home, tmp_path):
    with zipfile.ZipFile(archive := tmp_path / "cups.zip", "w") as zipped:
        zipped.writestr("one.mp4", video(0))
    [episode] = Request.read(archive).episodes
    assert episode.root.is_relative_to(home)
    assert mode_of(home) == 0o700


def test_the_home_is_private_when_the_secret_key_is_given(home):
    env = os.environ | {"KEEPSET_SECRET_KEY": "given"}
    subprocess.run([sys.executable, "-c", "import keepset.settings"], env=env, check=True)
    assert mode_of(home) == 0o700


@pytest.mark.parametrize("mode", [0o755, 0o750, 0o777, 0o701])
def test_a_home_that_is_open_is_closed_and_keeps_its_key(home, mode):
    key = secret_key()
    home.chmod(mode)
    assert (secret_key(), mode_of(home)) == (key, 0o700)


def test_a_folder_that_everyone_shares_is_refused_and_left_as_it_is(home):
    home.mkdir(parents=True)
    home.chmod(0o1777)
    with pytest.raises(BadInput, match="every user of this machine"):
        secret_key()
    assert (mode_of(home), list(home.iterdir())) == (0o1777, [])


def test_an_open_folder_that_cannot_be_closed_is_refused(anothers):
    with pytest.raises(BadInput, match="every user of this machine"):
        secret_key()
    assert list(anothers.iterdir()) == []


def test_a_volume_that_its_owner_gave_to_a_group_is_used(anothers):
    os.chmod(anothers, 0o770)  # noqa: PTH101
    assert secret_key() == (anothers / "secret_key").read_text()
