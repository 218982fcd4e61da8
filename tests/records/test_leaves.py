import rfc8785
from hypothesis import given
from hypothesis import strategies as st

from records.verifier.entries import canonical

OTHER = st.dictionaries(st.text(), st.floats(allow_nan=False, allow_infinity=False), max_size=2)


@given(st.text() | st.floats(0, 1), OTHER, OTHER)
def test_any_envelope_gets_its_rfc_8785_form(key_id, in_signature, beside):
    signatures = [{**in_signature, "sig": "AA==", "keyid": key_id}]
    envelope = {**beside, "signatures": signatures, "payloadType": "a/b", "payload": "AA=="}
    assert canonical(envelope) == rfc8785.dumps(envelope)
