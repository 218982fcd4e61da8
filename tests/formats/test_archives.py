import gzip
import hashlib
import io
import shutil
import stat
import tarfile
import zipfile

import pytest

from episodes.formats import archives, open_dataset
from inputs.errors import BadInput
from tests.footage import Take, write_lerobot
from tests.formats.reading import numbers


def write_zip(path, files, links=()):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, target in dict(links).items():
            member = zipfile.ZipInfo(name)
            member.external_attr = stat.S_IFLNK << 16
            archive.writestr(member, target)
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def write_tar(path, files, links=(), kind=tarfile.SYMTYPE):
    with tarfile.open(path, "w") as archive:
        for name, target in dict(links).items():
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            archive.addfile(member)
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


either = pytest.mark.parametrize(("write", "name"), [(write_zip, "a.zip"), (write_tar, "a.tar")])


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
@pytest.mark.parametrize("inside", ["set", "."])
def test_an_archive_reads_as_its_folder_and_is_unpacked_once(tmp_path, kind, inside):
    folder = write_lerobot(tmp_path / "set", [Take(3)])
    shutil.make_archive(tmp_path / "packed", kind, folder if inside == "." else tmp_path, inside)
    (archive,) = tmp_path.glob("packed.*")
    dataset = open_dataset(archive, tmp_path / "home")
    (unpacked,) = (tmp_path / "home").iterdir()
    assert unpacked.name == hashlib.sha256(archive.read_bytes()).hexdigest()
    assert [(e.name, numbers(e)) for e in dataset.episodes] == [("episode_000000", [0, 1, 2])]
    before = unpacked.stat().st_ino
    assert open_dataset(archive, tmp_path / "home") == dataset
    assert unpacked.stat().st_ino == before


@either
def test_mac_litter_is_ignored_and_a_link_inside_is_kept(tmp_path, write, name):
    files = {"takes/a.mp4": b"x", "__MACOSX/takes/a.mp4": b"x", ".DS_Store": b"x"}
    archive = write(tmp_path / name, files, {"takes/day/b.mp4": "../a.mp4"})
    dataset = open_dataset(archive, tmp_path / "home")
    assert [episode.name for episode in dataset.episodes] == ["a", "day/b"]
    assert not any(path.is_symlink() for path in dataset.root.rglob("*"))


@either
@pytest.mark.parametrize(
    ("file", "link"),
    [("../x", None), ("a\\..\\..\\x", None), ("{tmp}/x", None), ("C:/x", None)]
    + [("door/x", target) for target in ("..", "{tmp}", "a/../..")],
)
def test_an_archive_that_escapes_is_refused_and_leaves_nothing(tmp_path, write, name, file, link):
    files = {"a.mp4": b"x", file.format(tmp=tmp_path): b"x"}
    archive = write(tmp_path / name, files, {"door": link.format(tmp=tmp_path)} if link else {})
    with pytest.raises(BadInput, match="leads outside"):
        open_dataset(archive, tmp_path / "home")
    assert list(tmp_path.iterdir()) == [archive]


def test_a_hard_link_out_is_refused(tmp_path):
    archive = write_tar(tmp_path / "a.tar", {}, {"a.mp4": "../x"}, tarfile.LNKTYPE)
    with pytest.raises(BadInput, match="leads outside"):
        open_dataset(archive, tmp_path / "home")


def test_a_tar_is_refused_by_its_header_before_its_bytes_are_read(tmp_path):
    member = tarfile.TarInfo("a.mp4")
    member.size = 1 << 32
    (archive := tmp_path / "a.tgz").write_bytes(gzip.compress(member.tobuf()))
    with pytest.raises(BadInput, match="limit of 256 MB"):
        open_dataset(archive, tmp_path / "home")
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize("limit", ["HARMLESS_BYTES", "LIMIT_ENTRIES"])
def test_a_zip_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(archives, limit, 1)
    archive = write_zip(tmp_path / "a.zip", {"a.mp4": bytes(1 << 20), "b.mp4": b""})
    with pytest.raises(BadInput, match="limit of"):
        open_dataset(archive, tmp_path / "home")
    assert not (tmp_path / "home").exists()


def test_damage_found_while_unpacking_leaves_no_half(tmp_path):
    archive = write_zip(tmp_path / "a.zip", {"a.mp4": b"x", "b.mp4": bytes(range(256))})
    archive.write_bytes(archive.read_bytes().replace(bytes(range(50, 60)), bytes(10)))
    with pytest.raises(BadInput, match="damaged"):
        open_dataset(archive, tmp_path / "home")
    assert list((tmp_path / "home").iterdir()) == []


@either
def test_errors_name_the_archive_and_not_where_it_was_unpacked(tmp_path, write, name):
    with pytest.raises(BadInput, match=rf"{name} holds no episodes. Its files: 1 \.txt"):
        open_dataset(write(tmp_path / name, {"a.txt": b"x"}), tmp_path / "home")


def test_a_tar_with_an_enormous_header_is_refused(tmp_path):
    member = tarfile.TarInfo("a.mp4")
    member.pax_headers = {"comment": "x" * 2_000_000}
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as tar:
        tar.addfile(member)
    with pytest.raises(BadInput, match="can be read"):
        open_dataset(tmp_path / "a.tgz", tmp_path / "into")
