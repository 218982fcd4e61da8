import pytest
import rfc8785
from hypothesis import example, given, settings
from hypothesis import strategies as st

from records.canonical import canonical

SAFE = 2**53 - 1
LEAVES = (
    st.none()
    | st.booleans()
    | st.integers(-SAFE, SAFE)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
)
JSON = st.dictionaries(st.text(), LEAVES | st.lists(LEAVES, max_size=3), max_size=5)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(JSON)
@example({"\U0001f600": 1.0, "\ufb33": (1e21, 1e-7, -0.0), "a": [1, True, 0, False]})
@example("".join(map(chr, range(0x2030))))
def test_it_gives_what_the_library_does(value):
    assert canonical(value) == rfc8785.dumps(value)


@pytest.mark.parametrize("value", [SAFE + 1, float("nan"), "\ud800", {"a"}, b"a", {1: 2}])
def test_what_has_no_canonical_form_is_refused(value):
    with pytest.raises((ValueError, TypeError)):
        canonical([value])
