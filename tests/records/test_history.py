import json

import pytest
from django.db import transaction

from records.actions import append_manifest
from tests.records.making import assert_refused, bundle_of, keepset, member, note, replace_member


@pytest.fixture
def later(project, bundle, tmp_path):
    note(project)
    note(project)
    return bundle_of(project, tmp_path / "later.zip")


def test_a_bundle_proves_by_itself_that_it_extends_an_earlier_one(bundle, later, verify, tmp_path):
    checkpoint = tmp_path / "checkpoint"
    checkpoint.write_bytes(member(bundle, "checkpoint"))
    for earlier in bundle, checkpoint, later:
        assert "has only grown" in verify(later, "--since", earlier).stdout


def test_prove_supplies_a_proof_that_the_bundle_lacks(bundle, later, verify, tmp_path):
    replace_member(later, "consistency.jsonl", None)
    assert_refused(verify(later, "--since", bundle), "keepset prove")

    proof = tmp_path / "proof.json"
    assert keepset("prove", bundle, later, "--out", proof).exit_code == 0
    assert keepset("prove", bundle, later).stdout == proof.read_text()
    assert verify(later, "--since", bundle, "--proof", proof).exit_code == 0

    proof.write_text(json.dumps({**json.loads(proof.read_text()), "proof": []}))
    assert_refused(verify(later, "--since", bundle, "--proof", proof), "proof is false")


def test_a_rewrite_by_the_operator_is_caught(project, verify, tmp_path, monkeypatch):
    # Stands in for restoring a backup, by letting a published bundle be rolled back.
    monkeypatch.setattr("records.bundles.append_manifest", append_manifest.__wrapped__)
    with transaction.atomic():
        note(project, verdict="reject")
        kept = bundle_of(project, tmp_path / "kept.zip")
        transaction.set_rollback(True)
    note(project, verdict="keep")
    same_size = bundle_of(project, tmp_path / "same-size.zip")
    note(project)
    longer = bundle_of(project, tmp_path / "longer.zip")

    for rewritten in same_size, longer:
        assert verify(rewritten).exit_code == 0
        assert_refused(verify(rewritten, "--since", kept), "was rewritten")
        assert_refused(keepset("prove", kept, rewritten), "does not begin with the earlier")


def test_a_shorter_log_does_not_extend_a_longer_one(bundle, later, verify):
    assert_refused(verify(bundle, "--since", later), "cut short")
    assert_refused(keepset("prove", later, bundle), "earlier one first", 2)


def test_checkpoints_of_different_logs_are_told_apart(bundle, other_project, verify, tmp_path):
    other = bundle_of(other_project, tmp_path / "other.zip")
    assert_refused(verify(bundle, "--since", other), "another log")
    assert_refused(keepset("prove", other, bundle), "different logs", 2)


def test_prove_names_a_log_that_is_not_here(bundle):
    replace_member(bundle, "checkpoint", member(bundle, "checkpoint").replace(b"keepset/", b"x/"))
    assert_refused(keepset("prove", bundle, bundle), "No project here", 2)
