"""An export that fails names what the user knows: their file, or the folder that they gave."""

import errno

import pytest

from episodes.formats import open_dataset
from episodes.writers import lerobot
from episodes.writers.clips import write_clips
from episodes.writers.pieces import Piece
from exports.folders import export_dataset
from exports.selection import Filters
from inputs.disk import why_full
from inputs.errors import BadInput
from tests.footage import write_lerobot
from tests.web.test_exports import rule


@pytest.mark.parametrize("write", [lerobot.write_lerobot, write_clips])
@pytest.mark.parametrize("content", [b"", b"version https://git-lfs.github.com/spec/v1\n"])
@pytest.mark.parametrize("suffix", ["mp4", "parquet"])
def test_a_source_file_that_cannot_be_read_is_named(write, content, suffix, tmp_path):
    [episode] = open_dataset(write_lerobot(tmp_path / "in", 1, version="v3.0")).episodes
    [file] = (tmp_path / "in").glob(f"[dv]*/**/*.{suffix}")
    file.write_bytes(content)
    with pytest.raises(BadInput) as raised:
        write([Piece(episode)], tmp_path / "out")
    assert f"episode_000000 cannot be written: {file}: The file is" in str(raised.value)


@pytest.mark.parametrize("step", ["episodes.writers.clips.copy", "records.bundles._write"])
def test_a_full_disk_names_the_folder_that_was_asked_for(world, step, tmp_path, monkeypatch):
    def fill(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device", str(arguments[1]))

    [name] = world.add("good")
    world.run()
    rule(world, name)
    monkeypatch.setattr(step, fill)
    with pytest.raises(BadInput) as raised:
        export_dataset(world.project, Filters(), tmp_path / "kept")
    for said in (str(raised.value), why_full(raised.value)):
        assert said.startswith(f"Cannot write {tmp_path / 'kept'}: ")
