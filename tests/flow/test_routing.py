"""The routing rule, through every combination of facts."""

from dataclasses import fields, replace
from itertools import product

import pytest

from batches.routing import Gates, Purpose, RoutingFacts, Step, next_step
from batches.states import MOVES, State

VERDICTS = (None, "keep", "reject")
CHOICES = {
    "gates": (Gates.PASSED, Gates.FAILED, Gates.UNKNOWN),
    "ruling": VERDICTS,
    "label": VERDICTS,
    "sent_for": (None, Purpose.RELEASE, Purpose.RECALL),
}


@pytest.fixture(scope="module")
def routes():
    names = [field.name for field in fields(RoutingFacts)]
    values = product(*(CHOICES.get(name, (False, True)) for name in names))
    everything = (RoutingFacts(**dict(zip(names, some, strict=True))) for some in values)
    return [(facts, next_step(facts)) for facts in everything]


def those(routes, *steps):
    found = [facts for facts, step in routes if step in steps]
    assert found
    return found


def test_every_step_and_every_purpose_but_a_correction_is_reached(routes):
    assert {step for _, step in routes} == {*Step, *Purpose} - {Purpose.CORRECTION}


def test_a_panel_decides_only_what_nothing_else_has_a_claim_on(routes):
    for facts in those(routes, Step.DECIDE_BY_PANEL):
        assert facts.gates == Gates.PASSED
        assert (facts.batch_is_running, facts.panel_was_asked, facts.panel_agrees) == (True,) * 3
        assert not any([facts.ruling, facts.label, facts.is_decided, facts.is_with_experts])
        assert not any([facts.is_audited, facts.is_drawn, facts.sent_for, facts.is_reserved])


def test_a_gate_decides_only_what_fails_it_and_overrules_only_a_keep_of_nothing(routes):
    for facts in those(routes, Step.DECIDE_BY_GATE):
        assert (facts.gates, facts.is_decided) == (Gates.FAILED, False)
        if said := facts.ruling or facts.label:
            assert (said, facts.has_data_to_keep) == ("keep", False)
        else:
            assert not facts.is_audited


def test_peoples_word_decides_even_in_a_paused_batch_unless_there_is_nothing_to_keep(routes):
    for facts, step in routes:
        said = facts.ruling or facts.label
        stands = said and (said != "keep" or facts.has_data_to_keep)
        assert (step == Step.DECIDE_BY_PERSON) == bool(stands and not facts.decision_follows_people)


def test_a_batch_that_is_not_running_asks_nobody(routes):
    assert all(facts.batch_is_running for facts in those(routes, Step.ASK_PANEL, *Purpose))


def test_nobody_is_asked_twice(routes):
    assert not any(facts.is_with_experts for facts in those(routes, *Purpose))
    assert all(facts.panel_could_be_asked for facts in those(routes, Step.ASK_PANEL))


def test_an_undecided_episode_of_a_running_batch_never_waits_for_nobody(routes):
    for facts in those(routes, Step.WAIT):
        if facts.batch_is_running and not (facts.is_decided or facts.decision_follows_people):
            assert facts.is_with_experts


def test_seats_are_asked_alike_whether_or_not_an_episode_is_checked(routes):
    for facts in those(routes, Step.ASK_PANEL):
        checked = replace(facts, is_audited=True, is_drawn=True, sent_for=Purpose.RELEASE)
        assert next_step(checked) == Step.ASK_PANEL


def test_every_state_can_be_reached_and_can_come_to_a_decision():
    def reach(start):
        found = {start}
        while more := set().union(*(MOVES[state] for state in found)) - found:
            found |= more
        return found

    assert reach(State.UNMEASURED) == set(State)
    assert all(State.DECIDED in reach(state) for state in State)
