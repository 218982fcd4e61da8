"""Builds small logs and bundles, and takes bundles apart."""

import hashlib
import json
from zipfile import ZIP_DEFLATED, ZipFile

from click.testing import CliRunner
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from keepset.cli import main
from records.actions import append
from records.bundles import write_bundle
from records.layout import record_line
from records.statements import Subject
from records.tree import Tree


def subject(name, content=b"", **annotations):
    return Subject(name, hashlib.sha256(content).hexdigest(), annotations)


def note(project, cites=(), **predicate):
    return append(
        project=project, kind="gold", subjects=[subject("gold")], predicate=predicate, cites=cites
    )


def decide(project, *subjects, cites=(), **fields):
    predicate = {
        "episode": subjects[0].name.removesuffix(".mp4"),
        "verdict": "keep",
        "decided_by": "expert",
        "supersedes": None,
        **fields,
    }
    return append(
        project=project, kind="decision", subjects=subjects, predicate=predicate, cites=cites
    )


def bundle_of(project, path, records=None):
    records = project.records.all() if records is None else records
    write_bundle(project=project, records=records, destination=path)
    return path


def member(bundle, name):
    with ZipFile(bundle) as file:
        return file.read(name)


def replace_member(bundle, name, content):
    """Content of None removes the member."""
    with ZipFile(bundle) as file:
        members = {each: file.read(each) for each in file.namelist()} | {name: content}
    with ZipFile(bundle, "w", ZIP_DEFLATED) as file:
        for each, data in members.items():
            if data is not None:
                file.writestr(each, data)


def lines(bundle):
    return [json.loads(line) for line in member(bundle, "records.jsonl").splitlines()]


def line_at(project, index):
    """A true line for any record, with its proof in the log as it now stands."""
    [proof] = Tree.current(project).inclusion_proofs([index])
    envelope = project.records.get(index=index).envelope
    return json.loads(record_line(index=index, envelope=envelope, proof=proof, texts=[]))


def replace_lines(bundle, new):
    replace_member(bundle, "records.jsonl", "".join(json.dumps(line) + "\n" for line in new))


def public(key):
    return key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)


def keepset(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def assert_refused(result, cause, code=1):
    assert (result.exit_code, result.stdout) == (code, ""), result.output
    assert cause in result.stderr, result.stderr
