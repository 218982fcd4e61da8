from unittest.mock import patch

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from inputs.errors import BadInput
from records import envelopes
from records.actions import append
from records.keys import KEY_FILE, _remembered, public_pem, signing_key
from records.models import Log
from tests.records.making import assert_refused, bundle_of, note, public, subject


def private(key):
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


@pytest.fixture
def switch_to(home):
    def switch_to(key):
        (home / KEY_FILE).write_bytes(private(key))
        Log.objects.update(key_id=envelopes.key_id(key.public_key()))

    return switch_to


@pytest.fixture
def rotate(project, switch_to):
    def rotate(signers=lambda old, new: (old, new)):
        old, new, sign = signing_key(), Ed25519PrivateKey.generate(), envelopes.sign
        with patch.object(envelopes, "sign", lambda payload, _: sign(payload, *signers(old, new))):
            append(
                project=project,
                kind="key-change",
                subjects=[subject("public.pem", public(new))],
                predicate={"old_key": public(old).decode(), "new_key": public(new).decode()},
            )
        switch_to(new)
        return new

    return rotate


def test_the_key_is_made_once_and_only_its_owner_can_read_it(db, home):
    assert public_pem() == public_pem()
    assert (home / KEY_FILE).stat().st_mode & 0o777 == 0o600


def test_a_crash_while_making_the_key_leaves_no_half_key(db, home):
    with patch("os.fsync", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        public_pem()
    assert not (home / KEY_FILE).exists()
    assert public_pem().startswith(b"-----BEGIN PUBLIC KEY")


def test_a_lost_key_is_not_replaced(project, other_project, home):
    note(project)
    (home / KEY_FILE).unlink()
    with pytest.raises(BadInput, match="is missing"):
        note(other_project)
    assert not (home / KEY_FILE).exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [(private(Ed25519PrivateKey.generate()), "not the key"), (b"junk", "damaged")],
    ids=["another", "junk"],
)
def test_nothing_is_signed_with_the_wrong_key_file(project, home, content, cause):
    note(project)
    (home / KEY_FILE).write_bytes(content)
    _remembered.cache_clear()
    with pytest.raises(BadInput, match=cause):
        note(project)


def test_any_key_of_the_chain_verifies_a_bundle(project, bundle, key, verify, rotate, tmp_path):
    keys = [signing_key(), rotate(), rotate()]
    note(project)
    later = bundle_of(project, tmp_path / "later.zip", project.records.exclude(kind="key-change"))
    for trusted in keys:
        key.write_bytes(public(trusted))
        assert verify(later, "--since", bundle).exit_code == 0

    key.write_bytes(public(Ed25519PrivateKey.generate()))
    assert_refused(verify(later), "Wrong key")


@pytest.mark.parametrize("signers", [lambda old, new: (new, new), lambda old, new: (old, old)])
def test_a_key_change_needs_both_signatures(project, verify, rotate, signers, tmp_path):
    rotate(signers)
    assert_refused(verify(bundle_of(project, tmp_path / "b.zip")), "its two keys did not sign")


def test_a_retired_key_cannot_sign_later_records(project, verify, rotate, switch_to, tmp_path):
    old, new = signing_key(), rotate()
    switch_to(old)
    note(project)
    switch_to(new)
    assert_refused(verify(bundle_of(project, tmp_path / "b.zip")), "key did not sign it")
