from base64 import b64decode
from hashlib import sha256
from unittest.mock import patch

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from django.db import transaction

from inputs.errors import BadInput
from records.keys import public_pem
from records.models import Record, Text
from records.statements import FreeText
from records.tree import Tree
from tests.records.making import bundle_of, decide, lines, member, note, subject


def test_a_bundle_holds_what_is_chosen_and_all_it_cites(project, verify, tmp_path, monkeypatch):
    monkeypatch.setattr("records.contents.CHUNK", 2)
    rubric, _, gold = note(project), note(project), note(project)
    certificate = note(project, cites=[note(project, cites=[rubric]), gold])
    note(project)
    decide(project, subject("a.mp4"), cites=[certificate])
    bundle = bundle_of(project, tmp_path / "b.zip", project.records.filter(kind="decision"))

    assert [line["index"] for line in lines(bundle)] == [0, 2, 3, 4, 6, 7]
    manifest = project.records.get(kind="manifest").statement
    assert manifest["predicate"]["records"] == [[0, 1], [2, 5], [6, 7]]
    assert "Records: 6, of which decisions: 1" in verify(bundle).stdout


def test_the_checkpoint_is_a_c2sp_signed_note(project, bundle):
    text, signature = member(bundle, "checkpoint").decode().split("\n\n")
    origin, size, root = text.split("\n")
    dash, name, signed = signature.removesuffix("\n").split(" ")
    key = load_pem_public_key(public_pem())

    assert (dash, name, size) == ("—", origin, "5")
    assert b64decode(root) == Tree.current(project).root()
    key_id = sha256(f"{name}\n".encode() + b"\x01" + key.public_bytes_raw()).digest()[:4]
    assert b64decode(signed)[:4] == key_id
    key.verify(b64decode(signed)[4:], f"{text}\n".encode())


def test_the_same_contents_give_the_same_bytes_and_no_second_manifest(project, bundle, tmp_path):
    assert bundle_of(project, tmp_path / "again.zip").read_bytes() == bundle.read_bytes()
    assert project.records.filter(kind="manifest").count() == 1


def test_a_bundle_of_nothing_verifies_for_each_project(project, other_project, verify, tmp_path):
    for each in project, other_project:
        assert verify(bundle_of(each, tmp_path / "empty.zip")).exit_code == 0


def test_any_text_travels_beside_its_record(project, verify, tmp_path):
    note(project, text=FreeText('掴む\n"\0\u2028'), broken=FreeText("\udc80"))
    bundle = bundle_of(project, tmp_path / "b.zip")
    assert [text["text"] for text in lines(bundle)[0]["texts"]] == ['掴む\n"\0\u2028', "?"]
    assert verify(bundle).exit_code == 0


def test_erased_text_leaves_the_bundle_and_the_log_still_verifies(project, bundle, verify):
    assert b"saw b" in member(bundle, "records.jsonl")
    Text.objects.filter(record__index=2).delete()
    bundle_of(project, bundle)
    assert b"saw b" not in member(bundle, "records.jsonl")
    assert "erased or withheld: 1." in verify(bundle).stdout


def test_a_failed_write_keeps_the_old_bundle_and_leaves_nothing(project, bundle, tmp_path):
    before, files = bundle.read_bytes(), set(tmp_path.iterdir())
    note(project)
    full = patch("records.layout.record_line", side_effect=OSError(28, "No space left"))
    with full, pytest.raises(BadInput, match="No space left"):
        bundle_of(project, bundle)
    assert (bundle.read_bytes(), set(tmp_path.iterdir())) == (before, files)


def test_another_projects_records_are_never_bundled(project, other_project, tmp_path):
    note(other_project)
    with pytest.raises(ValueError, match="one project"):
        bundle_of(project, tmp_path / "b.zip", Record.objects.all())


def test_no_checkpoint_is_signed_over_records_that_could_be_rolled_back(project, tmp_path):
    with transaction.atomic(), pytest.raises(RuntimeError, match="durable"):
        bundle_of(project, tmp_path / "b.zip")
