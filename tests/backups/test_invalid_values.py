import json

import pytest
from django.apps import apps

from inputs.errors import BadInput
from operations.backups.invalid_values import InvalidValues


def mended(label, column, value):
    options = apps.get_model(label)._meta
    invalid, row = InvalidValues(may_mend=True), [7, value]
    invalid.mend(options.db_table, [options.pk, options.get_field(column)], [row])
    return row[1], invalid


@pytest.mark.parametrize(
    ("stored", "fitted"),
    [
        ({"a\0": ["b\0"]}, {"a\ufffd": ["b\ufffd"]}),
        ("\\\0", "\\\ufffd"),
        ("half \ud83d of 😀", "half \ufffd of 😀"),
        ([float("nan"), float("-inf"), 1.5], [None, None, 1.5]),
    ],
)
def test_json_becomes_the_nearest_that_fits(stored, fitted):
    text, invalid = mended("judgments.Judgment", "content", json.dumps(stored))
    assert json.loads(text) == fitted
    [line] = invalid.lines()
    assert "judgments_judgment.content" in line
    assert line.endswith("in row 7")


@pytest.mark.parametrize("sound", ["\\u0000", "😀", "NaN", "Infinity pool", None])
def test_json_that_only_looks_wrong_is_left_as_it_is(sound):
    text, invalid = mended("judgments.Judgment", "content", json.dumps(sound))
    assert (text, invalid.lines()) == (json.dumps(sound), [])


@pytest.mark.parametrize(
    ("column", "stored", "fitted"),
    [
        ("error", "a\0b", "a\ufffdb"),
        ("task", "é" * 101, "é" * 100),
        ("task", "é" * 100, "é" * 100),
        ("failures", 40_000, 32_767),
        ("subject", 1 << 40, 1 << 40),
    ],
)
def test_text_and_numbers_become_the_nearest_that_fit(column, stored, fitted):
    value, invalid = mended("jobs.Job", column, stored)
    assert value == fitted
    assert len(invalid.lines()) == (stored != fitted)


def test_what_a_digest_names_is_never_mended():
    _, invalid = mended("rubrics.RubricVersion", "content", json.dumps({"task": "\0"}))
    with pytest.raises(BadInput, match="this installation needs SQLite"):
        invalid.ensure_accepted()
