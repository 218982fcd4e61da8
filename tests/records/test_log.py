import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime

import pytest
import rfc8785
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from django.db import IntegrityError, connection, transaction
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import SSlibKey

from inputs.errors import BadInput
from records.actions import append
from records.keys import public_pem
from records.models import Record, Text
from records.statements import FreeText, Subject, digest, encode, text_digests
from tests.records.making import bundle_of, decide, note, subject

COLUMNS = "kind, created_at, cited_indexes, subtrees, envelope FROM records_record"
INTO = (
    'records_record (id, project_id, "index", kind, created_at, cited_indexes, subtrees, envelope)'
)
CHANGES = {
    "sqlite": [
        f'REPLACE INTO {INTO} SELECT id, project_id, "index" + 1, {COLUMNS}',
        f'REPLACE INTO {INTO} SELECT id + 1, project_id, "index", {COLUMNS}',
    ],
    "postgresql": ["TRUNCATE records_record CASCADE", "TRUNCATE accounts_project CASCADE"],
}


def test_a_record_is_a_statement_that_names_its_place_and_what_it_cites(project):
    rubric = note(project)
    record = decide(project, subject("a.mp4", frames=[0, 30]), cites=[rubric, rubric])
    statement = Record.objects.get(pk=record.pk).statement
    place = statement["predicate"].pop("log")

    assert datetime.fromisoformat(place.pop("time")) == record.created_at
    assert place == {
        "origin": f"keepset/{project.public_id}",
        "index": 1,
        "cites": [{"index": 0, "leaf_hash": rubric.leaf_hash.hex()}],
    }
    assert statement == {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [
            {
                "name": "a.mp4",
                "digest": {"sha256": subject("").sha256},
                "annotations": {"frames": [0, 30]},
            }
        ],
        "predicateType": "urn:keepset:record:decision:v1",
        "predicate": {
            "episode": "a",
            "verdict": "keep",
            "decided_by": "expert",
            "supersedes": None,
        },
    }
    assert record.envelope.encode() == rfc8785.dumps(json.loads(record.envelope))


def test_securesystemslib_accepts_an_envelope_until_it_is_changed(project):
    envelope = Envelope.from_dict(json.loads(note(project, task="Tasse füllen").envelope))
    [key_id] = envelope.signatures
    key = SSlibKey.from_crypto(load_pem_public_key(public_pem()), keyid=key_id)

    assert envelope.verify([key], threshold=1) == {key_id: key}
    envelope.payload += b" "
    with pytest.raises(VerificationError):
        envelope.verify([key], threshold=1)


def test_each_project_counts_from_zero(project, other_project):
    assert [note(each).index for each in (project, other_project, project)] == [0, 0, 1]


def test_an_append_locks_reads_the_edge_and_inserts(project, django_assert_num_queries):
    note(project)
    for _ in range(8):
        with django_assert_num_queries(3):
            note(project)
    with django_assert_num_queries(4):
        note(project, texts=[FreeText("a"), FreeText("b")])


def test_a_record_is_undone_with_the_callers_transaction(project):
    with suppress(KeyError), transaction.atomic():
        note(project, text=FreeText("lost"))
        raise KeyError
    assert (note(project).index, Text.objects.count()) == (0, 0)


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE records_record SET kind = 'forged'",
        "DELETE FROM records_record",
        *CHANGES[connection.vendor],
    ],
)
def test_raw_sql_cannot_change_the_log(transactional_db, project, sql):
    note(project)
    before = list(Record.objects.values_list("pk", "index", "kind"))
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            # As on a connection from the sqlite3 shell.
            cursor.execute("PRAGMA recursive_triggers=OFF")
        with pytest.raises(IntegrityError, match="append-only"):
            cursor.execute(sql)
    connection.close()
    assert list(Record.objects.values_list("pk", "index", "kind")) == before


def test_writers_racing_from_an_empty_home_leave_no_gap_or_fork(
    transactional_db, project, tmp_path, request
):
    def write(writer):
        try:
            for turn in range(10):
                with transaction.atomic():
                    note(project, writer=writer)
                    transaction.set_rollback(turn % 5 == 0)
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))

    assert sorted(project.records.values_list("index", flat=True)) == list(range(48))
    verify = request.getfixturevalue("verify")
    assert verify(bundle_of(project, tmp_path / "bundle.zip")).exit_code == 0


def test_free_text_is_signed_only_as_a_salted_digest(project):
    record = note(project, notes=[FreeText("Ana dropped it"), {"by": FreeText("Ana dropped it")}])
    first, second = record.statement["predicate"]["notes"]

    assert "Ana" not in json.dumps(record.statement)
    assert first["$text"] != second["by"]["$text"]
    assert [bytes(text.content) for text in record.texts.all()] == [b"Ana dropped it"] * 2


def test_ordinary_values_cannot_pass_for_free_text():
    marker = {"$text": "0" * 64}
    payload, texts = encode(
        kind="gold",
        subjects=[subject("a", **marker)],
        predicate={"key": marker, "string": rfc8785.dumps(marker).decode(), '{"$text': "0" * 64},
    )
    assert (text_digests(payload), texts) == (set(), [])
    assert json.loads(payload)["predicate"]["key"] == {"$$text": "0" * 64}


def test_a_digest_depends_on_the_value_and_not_on_its_spelling():
    assert digest({"b": 1.0, "a": "é"}) == subject("", '{"a":"é","b":1}'.encode()).sha256


def test_a_record_that_could_not_be_verified_is_never_appended(project, other_project, monkeypatch):
    with pytest.raises(ValueError, match="own project"):
        note(project, cites=[note(other_project)])
    with pytest.raises(ValueError, match="reserved"):
        note(project, log=1)
    with pytest.raises(ValueError, match="subject"):
        append(project=project, kind="gold", subjects=[], predicate={})
    with pytest.raises(ValueError, match="kind"):
        append(project=project, kind="Gold set", subjects=[subject("a")], predicate={})
    with pytest.raises(ValueError, match="SHA-256"):
        Subject("a", "")
    monkeypatch.setattr("records.actions.MAX_RECORD_BYTES", 2**20)
    with pytest.raises(BadInput, match="too large"):
        note(project, text=FreeText("x" * 2**20))
    assert not project.records.exists()
