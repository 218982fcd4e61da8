"""Queries that were rewritten for speed give what the plain forms do."""

import random
from collections import Counter
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.db.models import Q
from django.urls import reverse

from accounts.actions import ensure_project, ensure_user, grant
from accounts.models import Role
from batches.advice import ADVISED, has_seen_advice, show_advice, still_to_advise
from batches.models import Intake, IntakeSummary
from batches.readers import Reader
from batches.rubric_costs import count_proofs_lost, proofs_lost
from contests.examples import OF_A_VOTE, stored_vote, vote
from episodes.models import Episode
from exports.proof import batches_in
from jobs.reading_once import read_once, reading_once
from judgments.models import Assignment, Judgment
from reviews.actions import settle
from reviews.models import Exposure, Review
from reviews.queries import SETTLE, queue_for, queue_of, waiting_for
from rubrics.models import RubricVersion
from tests.web.labelling import words
from tests.web.summaries import add_batch
from web.advice import captions
from web.episodes.filters import SEVERITIES, VERDICTS, Filter, ids_between, neighbours, worst_first
from web.episodes.rows import count_verdicts
from web.gold.comparisons import opinions_by_review
from web.gold.pools import progress_of
from web.overview.scope import Scope


@pytest.fixture
def boss(db):
    return ensure_user("boss")


def ask(intake, then=SETTLE, subject=0, source="expert", **fields):
    named = {"episode": intake.episode, "rubric": intake.rubric, "source": source}
    return Assignment.objects.create(then=then, subject=subject, **named, **fields)


def answer(intake, judge, content, *, error="", **fields):
    asked = ask(intake, judge=judge, state="answered", **fields)
    named = {"episode": intake.episode, "rubric": intake.rubric, "source": asked.source}
    said = {"verdict": content["verdict"], "content": content, "error": error}
    return Judgment.objects.create(assignment=asked, judge=judge, **named, **said)


def review(intake):
    named = {"episode": intake.episode, "rubric": intake.rubric, "subject": intake.pk}
    return Review.objects.create(purpose="no_consensus", then="intake.advance", **named)


def replace(intake, replaced=True):
    Episode.objects.filter(pk=intake.episode_id).update(replaced=replaced)
    Intake.objects.filter(pk=intake.pk).update(state="replaced" if replaced else "waiting")
    IntakeSummary.objects.filter(pk=intake.pk).update(current=not replaced)


def adviser(batch, boss):
    version = batch.rubric.project.versions.create(
        digest="a" * 64, name="watcher", kind="caption-audit", builder=boss, settings={}, weights={}
    )
    asked = {"then": ADVISED, "subject": batch.pk, "source": "evaluator"}

    def advise(intake, error="", **said):
        answer(intake, version.digest, {"verdict": "keep", **said}, error=error, **asked)

    return version, advise


def test_the_queue_is_counted_as_its_episodes_would_be(project, boss):
    draw = random.Random(0)
    batches = [add_batch(project, [{}] * 12, name=name) for name in "ab"]
    add_batch(ensure_project("other", actor=boss), [{}] * 4)
    for intake in Intake.objects.all():
        ask(intake, subject=intake.pk, state=draw.choice(["open", "open", "paused"]))
        ask(intake, source="evaluator")
        if draw.random() < 0.3:
            answer(intake, str(boss.public_id), {"verdict": "keep"}, subject=intake.pk)
        if draw.random() < 0.2:
            replace(intake)
    plain = Assignment.objects.filter(
        episode__project=project, episode__replaced=False, source="expert", state="open"
    )
    by_batch = Counter(plain.values_list("episode__intakes__batch", flat=True))
    assert set(queue_of(project)) == set(plain)
    assert 0 < waiting_for(project, boss) == len(queue_for(project, boss)) < len(plain)
    assert {one.pk: Scope(project, one).queue.count() for one in batches} == by_batch
    assert {one.batch.pk: one.waiting for one in progress_of(batches[0].rubric)} == by_batch


def test_pages_and_neighbours_follow_the_order_of_the_whole_list(project, boss):
    draw, reader = random.Random(1), Reader(project, boss)
    lines = [
        {"verdict": verdict, "badness": draw.choice([None, 0, 3.5])}
        | {"severity": "" if verdict == "pending" else draw.choice(SEVERITIES)}
        for verdict in draw.choices(VERDICTS, k=14)
    ]
    add_batch(project, lines)
    reader.__dict__["hidden"] = Q(pk__in=list(project.summaries.values_list("pk", flat=True))[::5])
    whole, wanted = list(worst_first(reader, project.summaries.all())), Filter(q="episode")
    counts = count_verdicts(reader, wanted)
    pages = [ids_between(reader, wanted, start, start + 2, counts) for start in range(0, 14, 2)]
    assert [pk for page in pages for pk in page] == [one.pk for one in whole]
    digests = [None, *(one.intake.episode.digest for one in whole), None]
    for place, one in enumerate(whole):
        assert neighbours(reader, wanted, one) == [digests[place], digests[place + 2]]


def test_a_review_keeps_its_opinions_with_a_late_one_and_an_upgrade_finds_the_same(project):
    intake = add_batch(project, [{}]).intakes.get()
    held, failure = review(intake), {"reason": intake.rubric.definition.reasons[0].id}
    failed = {"verdict": "reject", "failures": [failure | {"severity": "high"}]}

    def heard():
        found = opinions_by_review(intake.rubric)[held.pk]
        return [(one.judge, one.answer.verdict, len(one.answer.failures)) for one in found]

    answer(intake, "ann", failed, subject=held.pk)
    answer(intake, "bob", {"verdict": "keep"}, subject=held.pk)
    settle(held.pk)
    assert heard() == [("ann", "reject", 1), ("bob", "keep", 0)]
    answer(intake, "cy", failed, subject=held.pk)
    settle(held.pk)
    assert (all_three := heard())[2:] == [("cy", "reject", 1)]
    Review.objects.update(opinions="")
    upgrade = import_module("reviews.migrations.0008_page_queries")
    upgrade.note_opinions(apps, SimpleNamespace(connection=connection))
    assert heard() == all_three


def test_advice_that_comes_or_comes_back_after_a_reading_is_noted_as_seen(project, boss):
    batch = add_batch(project, [{}] * 4)
    first, gone, late, failed = batch.intakes.order_by("pk")
    version, advise = adviser(batch, boss)

    def read():
        assert not has_seen_advice(batch, version, boss)
        shown = {one.judgment.episode_id for one in show_advice(batch, version, to=boss)}
        assert has_seen_advice(batch, version, boss)
        seen = set(Exposure.objects.values_list("episode", flat=True))
        assert seen == shown - {failed.episode_id}
        return len(seen)

    advise(first)
    advise(gone)
    advise(failed, error="refusal")
    replace(gone)
    assert set(still_to_advise(batch, version, blind=0)) == {late, failed}
    assert read() == 1
    advise(late)
    assert read() == 2
    replace(gone, False)
    assert read() == 3


def test_captions_are_compared_on_the_latest_blind_words(project, boss, monkeypatch):
    monkeypatch.setattr(captions, "AT_ONCE", 1)
    batch = add_batch(project, [{}] * 4)
    Episode.objects.update(description={"captions": [{}]})
    version, advise = adviser(batch, boss)
    for place, intake in enumerate(batch.intakes.order_by("pk")):
        advise(intake, spans=[{"caption": 0, "scene": False}])
        if place == 3:
            Exposure.objects.create(person=boss, episode=intake.episode)
        word = {"verdict": "keep", "spans": [{"caption": 0, "scene": place == 0}]}
        said = answer(intake, str(boss.public_id), word)
        Review.objects.filter(pk=review(intake).pk).update(outcome=said)
    advice = show_advice(batch, version, to=ensure_user("reader"))
    for most, expected in ((3, (2, 1, False)), (2, (2, 0, True))):
        monkeypatch.setattr(captions, "MOST_COMPARED", most)
        found, is_of_latest = captions.against_experts(advice, batch.rubric)
        assert (found["scene"].both, found["scene"].audit_only, is_of_latest) == expected


def test_batches_and_lost_proofs_are_those_of_the_summaries(project):
    lines = [[{"proof": "release"}, {}], [{}], [{"proof": "release"}] * 2]
    first, _, last = (add_batch(project, some) for some in lines)
    assert batches_in(project.summaries.filter(proof="release")) == [first, last]
    assert batches_in(project.summaries.none()) == []
    draft, where = RubricVersion(), Q(batch=last)
    plain = proofs_lost(project, [draft]).filter(where)
    assert count_proofs_lost(project, draft, where) == plain.count() == 2


def test_a_vote_read_from_its_columns_is_the_same_vote(project):
    intake = add_batch(project, [{}]).intakes.get()
    failures = [{"reason": "blur", "start_s": 0.5, "end_s": 1.0}, {"reason": "blur"}]
    answer(intake, "a", {"verdict": "reject", "failures": failures})
    answer(intake, "a", {"verdict": "keep"})
    answer(intake, "a", {"verdict": "abstain"}, error="refusal")
    said = Judgment.objects.order_by("pk")
    said.update(seconds=2, cost_usd=0.1)
    assert [stored_vote(*row) for row in said.values_list(*OF_A_VOTE)] == list(map(vote, said))


def test_the_overview_fetches_what_all_calls_cost(project, boss, client):
    add_batch(project, [{}])
    for usd in (0.25, 1.5, None):
        project.calls.create(scope="a", cost_usd=usd)
    grant(boss, [Role.CUSTOMER], project=project)
    client.force_login(boss)
    page, spend = (reverse(name, args=[project.public_id]) for name in ("project", "spend"))
    assert f'data-late-from="{spend}?"' in client.get(page).text
    assert words(client.get(spend)) == "Model spend $1.75 3 calls, 1 with no price"


def test_an_answer_is_shared_only_while_one_page_is_read():
    turns = iter(range(9))
    turn = read_once(lambda _: next(turns))
    with reading_once():
        assert [turn("a"), turn("b"), turn("a")] == [0, 1, 0]
    assert [turn("a"), turn("a")] == [2, 3]
