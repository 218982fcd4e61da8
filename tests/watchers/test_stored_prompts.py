"""Prompts that an earlier release accepted and stored."""

import pytest

from accounts.actions import ensure_user
from batches.panels.rounds import consider
from batches.panels.shortlist import save_sealed_gold, set_evaluators, shortlist_of
from contests.models import Round
from evaluators.actions import register
from evaluators.builtin.base import code_digest
from evaluators.calls.model import Model
from evaluators.declaring.submitting import successor_of
from evaluators.models import EvaluatorVersion
from evaluators.queries import is_installed
from evaluators.watchers.single_look import SingleLook
from reviews.models import Placement
from tests.building import prepare
from tests.notices import showing

REFUSED = "Look.\n{{ rubric.task|wordwrap(40) }}\n"


def with_prompt(text):
    model = Model(api="openai", name="judge", url="http://127.0.0.1:9/v1")
    return SingleLook(name="mine", model=model, prompts={"system.md": text} if text else {})


@pytest.mark.parametrize("text", ["", "{{ rubric.reasons }}\n", REFUSED])
def test_prompts_from_before_the_subset_never_answer_under_their_old_digest(project, text):
    stored = EvaluatorVersion(project=project, builder=ensure_user("ann"), kind="single-look")
    stored.name, stored.code = "mine", code_digest(SingleLook)
    stored.setup = stored.settings = with_prompt(text).settings()
    assert is_installed(stored) == (not text)
    successor = successor_of(stored)
    assert (successor and is_installed(successor)) == (None if text == REFUSED else True)
    assert project.notices.filter(builder=stored.builder).exists() == (text == REFUSED)


def test_a_refused_prompt_is_told_to_the_customer_and_opens_no_sealed_gold(world, monkeypatch):
    prepare(world, training=1, ranking=2, sealed=1)
    monkeypatch.setattr("contests.statistics.qualifying.LEAST_EXAMPLES", 1)
    set_evaluators(world.project, [with_prompt(REFUSED)])
    save_sealed_gold(world.project, False)
    consider(world.project)
    assert "system.md, line 2" in showing(world.project, "outdated")[0]
    assert "no filter 'wordwrap'" in shortlist_of(world.project).unfitted[0]
    assert (Round.objects.count(), world.project.versions.count()) == (1, 0)
    assert Placement.objects.filter(pool="sealed").count() == 2
    register(with_prompt(""), [], rubric=world.batches[0].rubric, actor=ensure_user("owner"))
    assert not showing(world.project, "outdated")
