"""The patches that are in force, whether pytest or `unittest.mock` made them, in any scope."""

import os
from collections import Counter
from functools import wraps
from unittest import mock
from weakref import WeakSet

import pytest

# What pytest, Django's test case and `tests.records.flushing` patch for every test.
ALWAYS = {"_tmp_path_factory", "_tmpdirhandler", "ensure_connection", "execute_sql_flush"}
monkeypatches, mocks = WeakSet(), WeakSet()


def in_force():
    """Count the patches by what they replace. Those of the environment are left out."""
    found = Counter((id(one), getattr(one, "attribute", "")) for one in mocks)
    for one in monkeypatches:
        replaced = (*one._setattr, *one._setitem)
        found.update((id(target), name) for target, name, _ in replaced if target is not os.environ)
    return Counter({key: count for key, count in found.items() if key[1] not in ALWAYS})


def _watch(kind, name, note):
    method = getattr(kind, name)

    @wraps(method)
    def watched(self, *arguments):
        result = method(self, *arguments)
        note(self)
        return result

    setattr(kind, name, watched)


# Neither library lists its patches.
_watch(pytest.MonkeyPatch, "__init__", monkeypatches.add)
_watch(mock._patch, "__enter__", mocks.add)
_watch(mock._patch, "__exit__", mocks.discard)
_watch(mock.patch.dict, "_patch_dict", mocks.add)
_watch(mock.patch.dict, "_unpatch_dict", mocks.discard)
