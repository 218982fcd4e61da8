import gzip
import hashlib
import io
import json
import shutil
import sqlite3
import tarfile
from contextlib import closing
from datetime import timedelta

import pytest
from django.db import IntegrityError
from django.utils import timezone

from accounts.models import Organisation, Project
from episodes.digests import is_unchanged
from episodes.models import Episode
from exports.models import Export
from jobs.models import Heartbeat, Job
from operations.backups.archive import HEADER
from tests.backups.comparing import everything, files_in


def repacked(backup, path, change=lambda name, content: content, *, more=None):
    """A backup with other contents, and a checksum that fits them."""
    packed = io.BytesIO()
    with tarfile.open(backup) as old, tarfile.open(fileobj=packed, mode="w") as new:
        for member in old:
            content = change(member.name, old.extractfile(member).read())
            member.size = len(content)
            new.addfile(member, io.BytesIO(content))
        if more:
            new.addfile(more)
    checksum = hashlib.sha256(packed.getvalue()).hexdigest()
    path.write_bytes(packed.getvalue() + f"{checksum}\n".encode())
    return path


def with_header(edit):
    def change(name, content):
        if name != HEADER:
            return content
        edit(header := json.loads(content))
        return json.dumps(header).encode()

    return change


def member(name, type=tarfile.REGTYPE, linkname=""):
    made = tarfile.TarInfo(name)
    made.type, made.linkname = type, linkname
    return made


def test_a_restore_in_another_folder_is_the_same_installation(keepset, empty, tmp_path):
    keepset("key", "rotate")
    unpacked = next((keepset.home / "archives").iterdir())
    (unpacked / ("é" * 120)).hardlink_to(unpacked / "inside.mp4")
    empty.sql("CREATE TABLE begun (id)")
    (empty.home / "secret_key").write_text("made by the first start")
    with keepset.running():
        Organisation.objects.create(pk=500, name="gone").delete()
    keepset("backup", tmp_path / "b")
    rows, files = everything(keepset), files_in(keepset.home, but="keepset.sqlite3")
    shutil.rmtree(keepset.home)

    said = empty("restore", tmp_path / "b")
    assert "the next record forks it" in said
    assert "datasets back" not in said
    assert everything(empty) == rows
    assert str(keepset.home).encode() not in empty.file.read_bytes()
    assert files_in(empty.home, but="keepset.sqlite3") == files
    assert (empty.home / "archives" / unpacked.name / "inside.mp4").stat().st_nlink == 2
    for name in ("signing_key.pem", "secret_key", "keepset.sqlite3"):
        assert (empty.home / name).stat().st_mode & 0o777 == 0o600
    with empty.running():
        assert all(map(is_unchanged, Episode.objects.all()))
        assert Organisation.objects.create(name="next").pk == 501
    with pytest.raises(IntegrityError, match="append-only"):
        empty.sql("DELETE FROM records_record")
    empty("key", "rotate")
    assert "Sound" in empty("log", "check")


def test_an_erasure_after_a_restore_finds_an_earlier_upload(keepset, empty, tmp_path):
    with keepset.running():
        episode = Episode.objects.select_related("project").filter(root__contains="archives")[0]
        earlier = shutil.copytree(episode.root, keepset.home / "archives" / ("0" * 64))
        episode.former_places.create(root=str(earlier), files=episode.files)
    keepset("backup", tmp_path / "b")
    empty("restore", tmp_path / "b")
    restored = empty.home / earlier.relative_to(keepset.home)
    assert restored.exists()

    empty("erase", "footage", episode.name, "--project", episode.project.name, "--yes")
    assert not restored.exists()
    assert "Warning" not in empty("backup", tmp_path / "after")


def test_workers_and_zips_that_are_gone_are_forgotten_and_a_fork_shows(keepset, empty, tmp_path):
    with keepset.running():
        project, later = Project.objects.get(), timezone.now() + timedelta(days=1)
        job = {"task": "a", "project": project.pk, "queue": "decode"}
        Job.objects.create(**job, subject=1, holder="dead", due_at=later)
        Job.objects.create(**job, subject=2, due_at=None, error="The cap is reached.")
        Heartbeat.objects.create(name="dead", at=timezone.now())
        Export.objects.create(project=project, filters={}, state="ready")
    keepset("backup", tmp_path / "b")
    keepset("key", "rotate")
    keepset("export", tmp_path / "later", "--format", "bundle")

    empty("restore", tmp_path / "b")
    with empty.running():
        leased, held = Job.objects.order_by("subject")
        assert leased.holder == ""
        assert leased.due_at <= timezone.now()
        assert held.due_at is None
        assert not Heartbeat.objects.exists()
        assert "Export again" in Export.objects.get(state="failed").error
    bundle = tmp_path / "later/bundle.zip"
    keepset("prove", bundle, bundle)
    assert "does not begin with" in empty("prove", bundle, bundle, code=1)


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda whole: b"", "is not a backup made by"),
        (lambda whole: gzip.compress(whole), "is not a backup made by"),
        (lambda whole: whole[:30], "damaged or cut short"),
        (lambda whole: whole[: len(whole) // 1024 * 512], "damaged or cut short"),
        (lambda whole: whole[:-1], "damaged or cut short"),
        (lambda whole: whole + whole, "damaged or cut short"),
        (lambda whole: whole[:9000] + bytes([whole[9000] ^ 1]) + whole[9001:], "damaged or cut"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(backup, empty, tmp_path, spoil, said):
    (tmp_path / "b").write_bytes(spoil(backup.read_bytes()))
    assert said in empty("restore", tmp_path / "b", code=2)
    assert said in empty("restore", tmp_path / "b", "--check", code=2)
    assert files_in(empty.home) == {}


def test_a_missing_file_or_a_folder_is_refused(empty, tmp_path):
    assert "No such file" in empty("restore", tmp_path / "b", code=2)
    assert "Is a directory" in empty("restore", tmp_path, code=2)


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda header: header.update(format=2, census="another shape"), "a newer Keepset"),
        (lambda header: header["census"]["migrations"].append(["jobs", "99"]), "a newer Keepset"),
        (lambda header: header.pop("census"), "not a sound backup"),
    ],
)
def test_a_newer_or_malformed_header_is_refused(backup, empty, tmp_path, edit, said):
    assert said in empty("restore", repacked(backup, tmp_path / "b", with_header(edit)), code=2)
    assert files_in(empty.home) == {}


@pytest.mark.parametrize(
    "more",
    [
        member("home/../../outside"),
        member("home//outside"),
        member("home/uploads", tarfile.SYMTYPE, ".."),
        member("home/a.pem", tarfile.LNKTYPE, "home/../../b"),
        member("home/a.pem", tarfile.FIFOTYPE),
    ],
)
def test_a_name_that_leads_outside_is_refused(backup, empty, tmp_path, more):
    said = empty("restore", repacked(backup, tmp_path / "b", more=more), code=2)
    assert "leads outside its folder" in said
    assert files_in(tmp_path).keys() == {"b"}


def test_a_record_that_arrives_changed_leaves_nothing(backup, empty, tmp_path):
    def change(name, content):
        if "/records_record/" not in name:
            return content
        return gzip.compress(gzip.decompress(content).replace(b"payloadType", b"payloadtype", 1))

    said = empty("restore", repacked(backup, tmp_path / "b", change), code=2)
    assert "The log of 'tiles' came to another head" in said
    assert files_in(empty.home) == {}


def test_nothing_is_restored_over_work_or_another_key(backup, keepset, empty):
    files = files_in(keepset.home)
    assert "already holds projects or people" in keepset("restore", backup, code=2)
    assert files_in(keepset.home) == files

    empty.home.mkdir()
    (empty.home / "signing_key.pem").write_text("another")
    assert "is not a key of this backup" in empty("restore", backup, code=2)
    assert files_in(empty.home) == {"signing_key.pem": b"another"}


def test_nothing_is_restored_under_a_running_server(backup, empty):
    empty.sql("CREATE TABLE begun (id)")
    with closing(sqlite3.connect(empty.file)) as server:
        server.execute("SELECT * FROM begun").fetchall()
        assert "is in use. Stop Keepset" in empty("restore", backup, code=2)
