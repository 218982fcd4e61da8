import hashlib
import os
import shutil
import sqlite3
import tarfile
import tracemalloc
from contextlib import closing

import pytest

from accounts.models import Project
from operations.backups import archive, reading
from operations.backups.archive import Backup
from operations.backups.making import back_up
from records.tree import Tree
from tests.backups.conftest import FIRST
from tests.installations import unpack


def names_in(path):
    with tarfile.open(path) as tar:
        return [name.removeprefix("home/") for name in tar.getnames() if name.startswith("home/")]


def before(monkeypatch, owner, name, *acts):
    """Do the next of these each time that the function is called, as another process might."""
    real, left = getattr(owner, name), list(acts)

    def interrupted(*arguments):
        if left:
            left.pop(0)()
        return real(*arguments)

    monkeypatch.setattr(owner, name, interrupted)


def test_a_backup_is_a_private_tar_that_ends_with_its_checksum(backup):
    content = backup.read_bytes()
    assert content[-65:].decode() == hashlib.sha256(content[:-65]).hexdigest() + "\n"
    assert backup.stat().st_mode & 0o777 == 0o600
    assert list(backup.parent.iterdir()) == [backup]
    assert {name.partition("/")[0] for name in names_in(backup)} == {
        *("signing_key.pem", "secret_key", "uploads", "archives", "fixed")
    }


def test_its_log_head_is_the_logs_own(original, backup):
    [head] = Backup(backup).header.census.heads
    with original.running():
        tree = Tree.current(Project.objects.get())
        assert (head.size, head.root) == (tree.size, tree.root().hex())


def test_it_says_what_it_leaves_out(keepset, original, tmp_path, settings):
    left_out = ["media/a.mp4", "exports/a/dataset.zip", "archives/.tmp/draft/a", "monkeys/a.mp4"]
    for name in [*left_out, "keys/old.pem"]:
        (keepset.home / name).parent.mkdir(parents=True, exist_ok=True)
        (keepset.home / name).write_text("x")
    shutil.rmtree(keepset.home / "fixed")
    (keepset.home / "signing_key.pem").unlink()
    settings.KEEPSET_BUCKET = "s3://lab/keepset"

    said = keepset("backup", tmp_path / "b")
    assert "keys/old.pem" in names_in(tmp_path / "b")
    assert not set(left_out) & set(names_in(tmp_path / "b"))
    assert "Not copied: the uploads, fixes and archives in s3://lab/keepset." in said
    assert f"read where they lie: {original.home.parent / 'data'}." in said
    assert "Not copied from KEEPSET_HOME: monkeys." in said
    assert f"and so from the backup: {keepset.home / 'fixed'}/" in said
    assert "The signing key is not in KEEPSET_HOME" in said


def test_writers_go_on_and_what_they_write_is_left_out(keepset, tmp_path, monkeypatch):
    def write():
        with closing(sqlite3.connect(keepset.file, timeout=0)) as database, database:
            database.execute("INSERT INTO accounts_organisation (name) VALUES ('late')")

    before(monkeypatch, reading.Reader, "rows", write)
    keepset("backup", tmp_path / "b")
    organisations = dict(Backup(tmp_path / "b").parts())["accounts_organisation"]
    assert [name for _, name in organisations] == ["local"]
    assert len(keepset.sql("SELECT * FROM accounts_organisation")) == 2


def test_a_key_made_as_it_begins_is_not_missed(keepset, tmp_path, monkeypatch):
    before(monkeypatch, reading.Reader, "__init__", lambda: keepset("key", "rotate"))
    assert "Warning" not in keepset("backup", tmp_path / "b")
    assert len([name for name in names_in(tmp_path / "b") if name.endswith(".pem")]) == 2


def test_it_begins_again_if_an_upload_is_discarded_meanwhile(keepset, tmp_path, monkeypatch):
    def discard():
        keepset.sql("DELETE FROM submissions_submission")
        shutil.rmtree(keepset.home / "uploads")

    before(monkeypatch, archive.Writer, "add_key", discard)
    keepset("backup", tmp_path / "b")
    assert Backup(tmp_path / "b").header.census.tables["submissions_submission"].rows == 0


def test_an_older_database_is_not_migrated_or_changed(tmp_path):
    keepset = unpack(FIRST, tmp_path)
    content = keepset.file.read_bytes()
    keepset("backup", tmp_path / "b")
    assert keepset.file.read_bytes() == content


@pytest.mark.parametrize("has_links", [True, False])
def test_it_replaces_nothing_even_if_that_appears_meanwhile(
    original, tmp_path, monkeypatch, has_links
):
    def refuse(*_):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr(os, "link", refuse)
    path = tmp_path / "b"
    before(monkeypatch, archive.Writer, "add_key", lambda: path.write_text("mine"))
    assert "File exists" in original("backup", path, code=2)
    assert "a backup replaces nothing" in original("backup", path, code=2)
    assert [(one, one.read_text()) for one in tmp_path.iterdir()] == [(path, "mine")]
    original("backup", tmp_path / "other")
    assert "is whole" in original("restore", tmp_path / "other", "--check")


@pytest.mark.parametrize(
    ("fault", "code", "said"),
    [(OSError(28, "No space left"), 2, "No space left"), (KeyboardInterrupt(), 1, "Aborted")],
)
def test_one_that_is_cut_short_leaves_no_file(original, tmp_path, monkeypatch, fault, code, said):
    def fail():
        raise fault

    before(monkeypatch, archive.Writer, "add_file", fail)
    assert said in original("backup", tmp_path / "b", code=code)
    assert list(tmp_path.iterdir()) == []


def test_what_cannot_be_backed_up_is_named(keepset, empty, tmp_path):
    assert "There is no database at" in empty("backup", tmp_path / "b", code=2)
    assert "There is no folder" in keepset("backup", tmp_path / "no/b", code=2)
    keepset.sql("INSERT INTO django_migrations VALUES (999, 'records', '9999_next', '2030-01-01')")
    assert "lacks the migration 'records.9999_next'" in keepset("backup", tmp_path / "b", code=2)
    keepset.file.write_text("no database")
    assert "not a database" in keepset("backup", tmp_path / "b", code=2)
    assert not (tmp_path / "b").exists()


def test_no_large_file_or_table_is_held_in_memory(keepset, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "PART_BYTES", 1 << 18)
    with (next((keepset.home / "archives").iterdir()) / "large").open("wb") as file:
        file.truncate(30_000_000)
    keepset.sql(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)"
        " INSERT INTO django_session SELECT i, hex(zeroblob(5000)), '2030-01-01 00:00:00' FROM n"
    )
    before(monkeypatch, archive.Writer, "add_header", tracemalloc.start)
    try:
        with keepset.running():
            back_up(tmp_path / "b")
        backup = Backup(tmp_path / "b")
        backup.unpack_home(tmp_path / "out")
        sessions = sum(len(rows) for name, rows in backup.parts() if name == "django_session")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert sessions == 3000
    assert 0 < peak < 10_000_000
