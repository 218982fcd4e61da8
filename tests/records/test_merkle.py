import json
from base64 import b64decode
from hashlib import sha256

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from records import merkle
from records.tree import Tree
from tests import needs
from tests.records.making import note


def holds(kind, case):
    proof = [b64decode(node) for node in case["proof"] or []]
    if kind == "inclusion":
        return merkle.proves_inclusion(
            proof,
            leaf=b64decode(case["leafHash"]),
            index=case["leafIdx"],
            size=case["treeSize"],
            root=b64decode(case["root"]),
        )
    return merkle.proves_consistency(
        proof,
        earlier=case["size1"],
        earlier_root=b64decode(case["root1"]),
        later=case["size2"],
        later_root=b64decode(case["root2"]),
    )


def test_all_196_published_vectors_get_the_published_answer():
    root = needs.data("vectors/merkle")
    cases = {path.relative_to(root): json.loads(path.read_text()) for path in root.rglob("*.json")}
    wrong = [path for path, case in cases.items() if holds(path.parts[0], case) == case["wantErr"]]
    assert (len(cases), wrong) == (196, [])


# RFC 6962, section 2.1, word for word.
def largest_power_of_two_below(n):
    return max(2**exponent for exponent in range(n) if 2**exponent < n)


def mth(leaves):
    if len(leaves) == 1:
        return sha256(b"\0" + leaves[0]).digest()
    k = largest_power_of_two_below(len(leaves))
    return sha256(b"\1" + mth(leaves[:k]) + mth(leaves[k:])).digest()


def path(m, leaves):
    if len(leaves) == 1:
        return []
    k = largest_power_of_two_below(len(leaves))
    if m < k:
        return [*path(m, leaves[:k]), mth(leaves[k:])]
    return [*path(m - k, leaves[k:]), mth(leaves[:k])]


def subproof(m, leaves, whole=True):
    if m == len(leaves):
        return [] if whole else [mth(leaves)]
    k = largest_power_of_two_below(len(leaves))
    if m <= k:
        return [*subproof(m, leaves[:k], whole), mth(leaves[k:])]
    return [*subproof(m - k, leaves[k:], False), mth(leaves[:k])]


@pytest.fixture
def leaves(project):
    return [note(project).envelope.encode() for _ in range(70)]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(size=st.integers(1, 70))
def test_the_stored_tree_agrees_with_the_rfc_at_any_past_size(project, leaves, size):
    tree, past = Tree(project, size), leaves[:size]
    sizes = range(1, size + 1)
    assert tree.root() == mth(past)
    assert tree.inclusion_proofs(range(size)) == [path(m, past) for m in range(size)]
    assert tree.consistency_proofs(sizes) == [subproof(m, past) for m in sizes]


@given(st.lists(st.binary(), min_size=1, max_size=40), st.data())
def test_the_rfcs_proofs_hold_until_one_hash_is_changed(leaves, data):
    index = data.draw(st.integers(0, len(leaves) - 1))
    size, root, first = len(leaves), mth(leaves), leaves[: index + 1]

    def included(proof):
        return merkle.proves_inclusion(
            proof, leaf=mth([leaves[index]]), index=index, size=size, root=root
        )

    def consistent(proof):
        return merkle.proves_consistency(
            proof, earlier=len(first), earlier_root=mth(first), later=size, later_root=root
        )

    for check, proof in (included, path(index, leaves)), (consistent, subproof(index + 1, leaves)):
        assert check(proof)
        for at in range(len(proof)):
            assert not check([*proof[:at], bytes(32), *proof[at + 1 :]])


def test_each_record_stores_the_subtrees_that_it_completes(project, leaves):
    for record in project.records.all():
        end = record.index + 1
        widths = [1 << level for level in range((end & -end).bit_length())]
        assert bytes(record.subtrees) == b"".join(mth(leaves[end - n : end]) for n in widths)


def test_a_batch_of_proofs_takes_one_query(project, leaves, django_assert_num_queries):
    with django_assert_num_queries(1):
        Tree(project, len(leaves)).inclusion_proofs([0, 33, 69])
