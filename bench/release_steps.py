"""The project that `bench.release_speed` measures, and its steps.

A step prepares the database, and returns the call to be timed.
"""

import random
from collections import defaultdict
from functools import partial
from pathlib import Path

from django.db import connection, transaction

from accounts.actions import OWNER, ensure_user
from accounts.models import Project
from audits.models import Release
from audits.release import actions as releases
from audits.release.status import outlooks
from audits.tasks import advance_releases
from batches.models import Batch, Intake, Shortlist
from batches.panels import held_back, rounds
from batches.states import State
from batches.tasks import watch_gold
from bench.pages.copying import Copy, multiply
from bench.pages.seeding import another_batch, note_gold_as_read
from contests import qualifying
from contests.models import Round
from evaluators.actions import register
from evaluators.models import EvaluatorVersion
from reviews.models import Gold
from rubrics.queries import rubric_in_use
from tests import daily
from tests.world import Scripted, World

BATCHES, VERSIONS, BAD_SHARE = 20, 50, 0.2
# Every label is held-back gold: one half from fresh audits, and the other from before the panel.
SHARES = {"labelled": 0.05, "audited": 0.05, "panel": 0.9}
# Each version errs on a share of the labels of its own, from 1% to 10%.
VOTES = """
INSERT INTO judgments_judgment (episode_id, rubric_id, source, judge, verdict, content, error,
    created_at)
SELECT g.episode_id, j.rubric_id, 'evaluator', v.digest,
    iif((abs(random()) % 100 <= v.id % 10) = (j.verdict = 'keep'), 'reject', 'keep'),
    j.content, '', datetime()
FROM evaluators_evaluatorversion v CROSS JOIN reviews_gold g
JOIN judgments_judgment j ON j.id = g.judgment_id WHERE v.name LIKE 'candidate-%'
"""


def seed(folder: Path, episodes: int) -> None:
    folder.mkdir()
    world = World(folder)
    daily.first_day(world)
    # Enough for fresh audits to take a good episode and a bad one.
    while len(models := _models()) < 2 * len(SHARES):
        daily.record(world, good=10, bad=10)
        daily.label(world)
    rubric, first, draw = (
        rubric_in_use(world.project),
        Batch.objects.earliest("pk"),
        random.Random(1),
    )
    held_back.freeze_all(rubric, opens_sealed=True)
    count, copies = episodes - Intake.objects.count(), []
    batches = [another_batch(first, f"day-{number}") for number in range(BATCHES)]
    for number, kind in enumerate(draw.choices(list(SHARES), list(SHARES.values()), k=count)):
        model = draw.choice(models[kind, "reject" if draw.random() < BAD_SHARE else "keep"])
        batch = batches[number * BATCHES // count]
        copies.append(Copy(model, batch, "panel" if kind == "panel" else "gold"))
    with transaction.atomic():
        multiply(copies)
        for number in range(VERSIONS):
            candidate = Scripted(name=f"candidate-{number}", says={str(number): "keep"})
            register(candidate, [], rubric=rubric, actor=ensure_user(OWNER))
        connection.connection.execute(VOTES)
    note_gold_as_read(world)
    rounds.consider(world.project)


def _models() -> dict[tuple[str, str], list[int]]:
    found = defaultdict(list)
    for episode, voted, by, verdict in Intake.objects.exclude(decision=None).values_list(
        "episode", "panel_verdict", "decision__decided_by", "decision__verdict"
    ):
        found["panel" if by == "panel" else "audited" if voted else "labelled", verdict] += [
            episode
        ]
    return found


def describe() -> str:
    return f"{Intake.objects.count():,} episodes, of which {Gold.objects.count():,} are gold"


def outlook():
    """Estimating a release's labels before it begins"""
    return partial(outlooks, Project.objects.get())


def beginning():
    """Beginning a release"""
    _miss_nearly_too_many()
    _owe_a_label(True)
    return partial(releases.begin, Project.objects.get(), actor=ensure_user(OWNER))


def waiting():
    """The sweep, while a label is owed"""
    beginning()()
    return advance_releases


def raising():
    """Reading a level that falls short, and raising it"""
    beginning()()
    _owe_a_label(False)
    return _and_check(advance_releases, lambda release: not release.delivery.record_id)


def signing():
    """Reading a level that passes, and signing"""
    _owe_a_label(True)
    releases.begin(Project.objects.get(), actor=ensure_user(OWNER))
    _owe_a_label(False)
    return _and_check(advance_releases, lambda release: release.delivery.record_id)


def stopping():
    """Stopping early, and signing"""
    raising()()
    stop = partial(releases.stop, Release.objects.get(), actor=ensure_user(OWNER))
    return _and_check(stop, lambda release: release.delivery.record_id)


def watching_gold():
    """The sweep that watches gold, when nothing has changed"""
    rounds.consider(Project.objects.get())
    return watch_gold


def considering():
    """Finding, after a label, that no round is due"""
    Shortlist.objects.update(considered="")
    return partial(rounds.consider, Project.objects.get())


def opening():
    """Opening a qualifying round among 50 versions"""
    rubric = rubric_in_use(Project.objects.get())
    versions = list(EvaluatorVersion.objects.filter(name__startswith="candidate-"))

    def open_it():
        gold = held_back.weighted_gold(rubric, opens_sealed=True)
        qualifying.open_qualifying(versions, gold, rubric=rubric)

    return open_it


def concluding():
    """Concluding that round"""
    opening()()
    held = Round.objects.latest("pk")

    def conclude():
        qualifying.conclude(held.pk)
        assert Round.objects.get(pk=held.pk).state == Round.State.QUALIFIED

    return conclude


def _miss_nearly_too_many() -> None:
    """As if the panel had kept 9% of the bad episodes that were audited, under a ceiling of 10%."""
    bad = Intake.objects.filter(audited=True, panel_verdict="reject").order_by("pk")
    Intake.objects.filter(pk__in=bad[: bad.count() * 9 // 100]).update(panel_verdict="keep")


def _owe_a_label(owed: bool) -> None:
    last = Intake.objects.filter(audited=True, panel_verdict="keep").order_by("-pk")[:1]
    Intake.objects.filter(pk__in=last).update(state=State.IN_REVIEW if owed else State.DECIDED)


def _and_check(call, holds):
    def checked():
        call()
        release = Release.objects.get()
        assert release.readings
        assert holds(release)

    return checked


LIMITS_S = {
    **dict.fromkeys([outlook, beginning, waiting, raising, signing, stopping], 2),
    **dict.fromkeys([watching_gold, considering], 0.5),
    opening: None,
    concluding: 5,
}
