import shutil
from typing import get_args

import pytest

from checks import measure
from evaluators import evidence
from evaluators.builtin import KINDS
from evaluators.builtin.base import code_digest
from evaluators.builtin.rules import Limit, Rules
from evaluators.kinds import WATCHERS, WATCHING, kind_named
from evaluators.vision.evaluator import LocalVision
from evaluators.watchers import prompting
from judgments import seeing
from rubrics.check_ids import CheckId
from tests.versions import recorded

EVERY_KIND = {*KINDS, *WATCHING}


def digests():
    return {name: code_digest.__wrapped__(kind_named(name)) for name in EVERY_KIND}


@pytest.mark.parametrize("name", sorted({*recorded.OUTPUTS, *EVERY_KIND}))
def test_outputs_change_only_with_the_version(name, tmp_path):
    outputs = recorded.OUTPUTS[name](tmp_path)
    if change := recorded.undeclared_change(name, outputs):
        pytest.fail(change)
    before = recorded.read(name)
    now = recorded.version_of(name), outputs.keys()
    assert (before["version"], before["outputs"].keys()) == now, "Run `python -m tests.versions`."


def test_every_check_has_a_recorded_finding():
    assessments = recorded.read("checks")["outputs"].values()
    found = {finding["check"] for one in assessments for finding in one["findings"]}
    assert found == set(get_args(CheckId))


def test_a_change_of_behaviour_is_noticed(monkeypatch, tmp_path):
    monkeypatch.setattr(Limit, "allows", lambda self, value: self.at_least < value < self.at_most)
    change = recorded.undeclared_change("rules", recorded.OUTPUTS["rules"](tmp_path))
    assert "Raise VERSION in Rules" in change


@pytest.mark.parametrize(
    ("owner", "readers"),
    [
        (measure, EVERY_KIND),
        (seeing, EVERY_KIND),
        (evidence, set(WATCHING)),
        (Rules, {"rules", "annotator"}),
        (LocalVision, {"local-vision", "cross-check"}),
        (WATCHERS["single-look"], {"single-look"}),
    ],
)
def test_a_raised_version_changes_the_kinds_that_read_it_and_no_other(monkeypatch, owner, readers):
    before = digests()
    monkeypatch.setattr(owner, "VERSION", owner.VERSION + 1)
    assert {name for name, digest in digests().items() if digest != before[name]} == readers


def test_a_prompt_changes_the_kinds_that_use_it_and_its_place_changes_none(monkeypatch, tmp_path):
    before = digests()
    monkeypatch.setattr(prompting, "FOLDER", shutil.copytree(prompting.FOLDER, tmp_path / "moved"))
    assert digests() == before
    (prompting.FOLDER / "arbiter.md").write_text("Decide.")
    assert [name for name, digest in digests().items() if digest != before[name]] == ["cross-check"]
