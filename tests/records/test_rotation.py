import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.db import connection

from accounts.models import Project
from records import actions, bundles, envelopes, keys, rotation
from records.bundles import write_bundle
from records.checking import Fault, LogCheck
from records.keys import KEY_FILE, NoKey, public_pem, signing_key
from records.models import Log, Rotation
from tests.records.making import assert_refused, bundle_of, keepset, note, public


def rotate(*options):
    result = keepset("key", "rotate", *options)
    assert result.exit_code == 0, result.output
    return result.stdout


def signers(project):
    rows = project.records.order_by("index").values_list("envelope", flat=True)
    return [[one["keyid"] for one in json.loads(row)["signatures"]] for row in rows]


def faults(project):
    walker = LogCheck(Log.objects.get(project=project), [signing_key().public_key()])
    return [one for one in walker.walk() if isinstance(one, Fault)]


def test_the_old_key_verifies_new_bundles_and_the_new_key_old_records(
    project, bundle, key, verify, home, tmp_path
):
    assert "safe to destroy" in rotate()
    (home / KEY_FILE).unlink()
    keys._remembered.cache_clear()
    note(project)
    later = bundle_of(project, tmp_path / "later.zip", project.records.filter(kind="decision"))
    assert verify(bundle).exit_code == 0
    assert verify(later, "--since", bundle).exit_code == 0

    retired, in_force = keepset("key", "show").stdout.splitlines()
    assert ("retired  not on this machine" in retired, "in force" in in_force) == (True, True)
    assert keepset("key", "show", retired[:8], "--pem").stdout_bytes == key.read_bytes()
    key.write_bytes(keepset("key", "show", "--pem").stdout_bytes)
    assert "of which decisions: 3" in verify(later, "--since", bundle).stdout
    assert_refused(verify(bundle), "Wrong key")
    assert faults(project) == []


def test_a_project_begun_after_rotations_verifies_with_any_earlier_key(
    project, other_project, key, verify, tmp_path
):
    pems = [public_pem()]
    for turn in range(3):
        if turn == 2:
            note(other_project)
        rotate()
        pems.append(public_pem())
    kinds = other_project.records.order_by("index").values_list("kind", flat=True)
    assert list(kinds) == ["key-history", "gold", "key-change"]
    for each in (other_project, project):
        made = bundle_of(each, tmp_path / "b.zip", each.records.filter(kind="gold"))
        for pem in pems:
            key.write_bytes(pem)
            assert verify(made).exit_code == 0
        assert faults(each) == []


def test_a_key_history_that_the_trusted_key_did_not_sign_is_refused(project, verify, tmp_path):
    rotate()
    payload, new = json.dumps(Rotation.objects.get().statement).encode(), signing_key()
    Rotation.objects.update(envelope=envelopes.sign(payload, new, new).decode())
    assert_refused(verify(bundle_of(project, tmp_path / "b.zip")), "its two keys did not sign")


def test_a_stolen_old_key_fools_only_those_who_still_trust_it(
    project, other_project, key, verify, tmp_path
):
    stolen = signing_key()
    note(project)
    rotate()
    new = public_pem()
    Rotation.objects.all().delete()
    Log.objects.update(key_id=envelopes.key_id(stolen.public_key()))
    note(other_project)
    rotate()
    forged = bundle_of(other_project, tmp_path / "forged.zip")
    assert verify(forged).exit_code == 0
    key.write_bytes(new)
    assert_refused(verify(forged), "Wrong key")


@pytest.mark.parametrize("step", ["os.fsync", "records.models.Rotation.save"])
def test_a_crash_in_a_rotation_leaves_the_old_key_in_force(project, other_project, step):
    note(project), note(other_project)
    before = public_pem()
    with patch(step, side_effect=RuntimeError), pytest.raises(RuntimeError):
        rotate()
    assert (public_pem(), note(project).index, faults(project)) == (before, 1, [])
    assert "the change: 2" in rotate()
    assert faults(project) == faults(other_project) == []


def test_writers_and_new_projects_racing_a_rotation_all_end_on_the_new_key(
    transactional_db, project, key, verify, tmp_path
):
    def work(worker):
        try:
            for turn in range(4):
                if worker == 0:
                    rotation.rotate(rotation.make_key())
                elif worker == 1:
                    note(Project.objects.create(organisation=project.organisation, name=turn))
                else:
                    note(project), note(project)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert project.records.filter(kind="gold").count() == 16
    for each in Project.objects.all():
        assert faults(each) == []
        assert verify(bundle_of(each, tmp_path / "b.zip")).exit_code == 0


@pytest.mark.parametrize("comes_first", [True, False])
def test_a_rotation_while_a_bundle_is_written_spoils_neither(
    project, key, verify, monkeypatch, tmp_path, comes_first
):
    note(project)

    def interrupted(**manifest):
        monkeypatch.setattr(bundles, "append_manifest", actions.append_manifest)
        if comes_first:
            rotate()
        record = actions.append_manifest(**manifest)
        if not comes_first:
            rotate()
        return record

    monkeypatch.setattr(bundles, "append_manifest", interrupted)
    made = tmp_path / "b.zip"
    key.write_bytes(write_bundle(project=project, records=project.records.all(), destination=made))
    assert verify(made).exit_code == 0


def test_a_machine_that_lacks_the_new_key_signs_nothing_until_it_arrives(
    project, settings, tmp_path
):
    here, there = tmp_path / "here", tmp_path / "there"
    here.mkdir()
    old = keepset("key", "new", "--out", here / "1.pem").stdout.strip()
    shutil.copytree(here, there)
    settings.KEEPSET_KEYS = str(there)
    note(project)

    settings.KEEPSET_KEYS = str(here)
    assert_refused(keepset("key", "rotate"), "would not reach them", code=2)
    new = keepset("key", "new", "--out", here / "2.pem").stdout.strip()
    rotate("--to", new[:12])
    assert "in force already" in rotate("--to", new)
    assert_refused(keepset("key", "rotate", "--to", old), "is retired", code=2)
    assert_refused(keepset("key", "rotate", "--to", "zz"), "No key here", code=2)

    settings.KEEPSET_KEYS = str(there)
    with pytest.raises(NoKey, match=f"{new[:16]} is missing from {there}"):
        note(project)
    assert keepset("key", "show").exit_code == 1
    (there / "0.pem").write_text("junk")
    shutil.copy(here / "2.pem", there)
    note(project)
    assert signers(project) == [[old], [old, new], [new]]
    assert list(settings.KEEPSET_HOME.iterdir()) == []


def test_one_file_may_hold_every_key(project, settings, tmp_path):
    ids = [keepset("key", "new", "--out", tmp_path / name).stdout.strip() for name in "ab"]
    (ring := tmp_path / "ring").write_text("".join((tmp_path / name).read_text() for name in "ab"))
    settings.KEEPSET_KEYS = str(ring)
    note(project)
    rotate("--to", ids[1])
    assert signers(project) == [ids[:1], ids]


@pytest.mark.parametrize(
    "content", [None, b"", public(Ed25519PrivateKey.generate())], ids=["absent", "empty", "public"]
)
def test_no_key_is_made_up_where_the_shared_keys_are_absent(project, settings, tmp_path, content):
    settings.KEEPSET_KEYS = str(tmp_path / "ring")
    if content is not None:
        (tmp_path / "ring").write_bytes(content)
    with pytest.raises(NoKey, match="no signing key in"):
        note(project)


def test_a_new_key_never_replaces_a_file(tmp_path):
    (taken := tmp_path / "taken").write_text("precious")
    assert_refused(keepset("key", "new", "--out", taken), "already exists", code=2)
    assert_refused(keepset("key", "new", "--out", taken / "under"), "Cannot write", code=2)
    assert taken.read_text() == "precious"
