import pytest
from django.db import transaction

from batches.facts import Facts
from batches.voting import ask_seats
from checks.models import Measured
from contests.models import Panel
from contests.seating import hold_panel, seating
from episodes.digests import ensure_unchanged
from evaluators import actions as evaluators
from evaluators.at_once import answer_at_once
from jobs.actions import LONG_AGO, enqueue
from jobs.reading_once import reading_once_for_group
from tests.world import video


@pytest.fixture
def queued(world, monkeypatch):
    """The names of the episodes that jobs judge, once a panel is seated."""
    world.add_gold()
    world.enter()
    world.run()
    names, judge = [], evaluators.judge
    monkeypatch.setattr(evaluators, "judge", lambda a: names.append(a.episode.name) or judge(a))
    return names


def grounds(world, name):
    signed = world.intake(name).decision.record.statement["predicate"]
    votes = [(vote["judge"], vote["verdict"], vote["failures"]) for vote in signed["judgments"]]
    return signed["verdict"], signed["reasons"], signed["proof"], signed["panel"], votes


def test_a_vote_that_comes_at_once_needs_no_job_and_signs_what_a_job_would(world, queued, request):
    [first] = world.add("bad")
    world.run()
    request.getfixturevalue("queued_votes")
    [second] = world.add("bad")
    world.run()

    assert (first in queued, second in queued) == (False, True)
    assert world.decided(first) == ("reject", "panel")
    assert grounds(world, first) == grounds(world, second)


def test_a_panel_waits_for_its_queued_seat_whose_job_goes_first_if_urgent(world, monkeypatch):
    world.add("good", 20, label="keep,")
    world.add("bad-a", 14, label="reject,task_not_completed")
    world.add("bad-b", 14, label="reject,task_not_completed")
    [good] = world.add("good")
    world.enter(**{"bad-a": "keep", "bad-b": "reject"})
    world.enter(**{"bad-a": "reject", "bad-b": "keep"})
    seen, judge = [], evaluators.judge

    def only_one(version, *rest):
        return answer_at_once(version, *rest) if version.name == "seat-0" else None

    def ask_urgently(facts):
        facts.intake.batch.urgent = True
        return ask_seats(facts)

    def note_jobs(name, subjects, *, at=None, **where):
        seen.append((len(subjects), at))
        enqueue(name, subjects, at=at, **where)

    def judge_while_undecided(assignment):
        assert assignment.episode.name != good or world.decided(good) is None
        return judge(assignment)

    monkeypatch.setattr("batches.voting.answer_at_once", only_one)
    monkeypatch.setattr("batches.voting.enqueue", note_jobs)
    monkeypatch.setattr("batches.transitions.ask_seats", ask_urgently)
    monkeypatch.setattr(evaluators, "judge", judge_while_undecided)
    world.run()

    assert seen == [(1, LONG_AGO)]
    assert world.decided(good) == ("keep", "panel")
    assert len(grounds(world, good)[-1]) == 2


def test_a_group_reads_the_seats_again_once_it_holds_the_panel(world, queued):
    panel = Panel.objects.get()
    with transaction.atomic(), reading_once_for_group():
        assert seating(panel).decides
        # As an alarm would, while the group waited for the lock.
        panel.seats.update(unseated=panel.round.record)
        assert not seating(hold_panel(panel.pk)).decides


def rewrite(world, name):
    (world.data / f"{name}.mp4").write_bytes(video(999))


def outdate(world, name):
    Measured.objects.filter(episode__name=name).update(basis="of older checks")


@pytest.mark.parametrize("change", [rewrite, outdate])
def test_an_episode_that_may_not_be_as_it_was_measured_is_left_to_a_job(world, change):
    world.add_gold()
    [name] = world.add("good")
    world.enter()
    world.run()

    def answer():
        facts = Facts(world.intake(name))
        version = facts.seating.seated[0].version
        return answer_at_once(version, facts.intake.episode, facts.assessment, facts.rubric)

    # A world may be a copy, whose files are new until they have been read once.
    ensure_unchanged(world.intake(name).episode)
    assert answer().answer.verdict == "keep"
    change(world, name)
    assert answer() is None
