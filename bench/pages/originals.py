"""A small project made by the real flow, with an episode of every kind that a page shows."""

from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

from django.utils import timezone

from accounts.actions import ensure_user, grant
from accounts.models import Role, User
from audits.models import Audit
from audits.release import actions as releases
from audits.release.status import under_way
from batches.automation import gold_of
from batches.gold import correct_gold
from batches.models import Batch
from checks.actions import ensure_measured
from contests.actions import open_contest
from contests.entries import start_run
from contests.models import Panel
from contests.statistics.pools import GOLD_KEEPS
from evaluators.actions import register
from evaluators.models import Proposal
from judgments.actions import lease, submit
from reviews import desk
from reviews.models import Gold, Review, Skip
from reviews.queries import queue_for
from rubrics.answers import Answer, Failure, SpanVerdict
from tests.auditing import convict
from tests.web.advising import FAILURE, advised
from tests.world import Scripted, World

PEOPLE = {
    "customer": [Role.CUSTOMER],
    # As whoever makes a project is. Pages hide more from them, which takes more work.
    "owner": [Role.CUSTOMER, Role.EXPERT],
    "expert": [Role.EXPERT],
    "builder": [Role.BUILDER],
}
EXPERTS = ("expert", "second", "third")
RUBRIC = """
extends: default
ceilings: {{false_accept: {ceiling}, false_drop: {ceiling}}}
gold: {{training_share: 0}}
audits: {{fresh_rate: 0.3, replay_rate: 0}}
"""
# The panel keeps what is `missed`, and experts differ on what is `disputed`.
TASKS = {"good": 18, "bad": 12, "missed": 3, "fixable": 3, "disputed": 1}
UNCLEAR = 6
CAPTIONS = [{"start_s": n / 4, "end_s": (n + 1) / 4, "text": f"Step {n}"} for n in range(4)]
SPANS = tuple(SpanVerdict(caption=n, action=n != 1) for n in range(4))
ADVICE = {
    "good": {"verdict": "keep"},
    "missed": {"verdict": "keep"},
    "bad": {"verdict": "reject", "failures": [FAILURE], "spans": [{"caption": 1, "action": False}]},
    "fixable": {"verdict": "rework", "failures": [{"reason": "poor_execution"}]},
    "disputed": "refusal",
}


# An audit that is left unfinished would otherwise hold the others back for an hour.
@patch("audits.evidence.PATIENCE", timedelta(0))
def originals(folder: Path, *, panel: bool) -> World:
    """Three batches: a label file's, one with every kind of decision, and one that waits.

    With a panel, the first is certified, and a qualified panel decides the second. With none, the
    ceiling is one that no estimate is within.
    """
    world = World(folder)
    world.rubric = RUBRIC.format(ceiling="40%" if panel else "0.5%")
    world.add_gold(each=22)
    world.add("good", 4)
    world.enter()
    world.run()
    world.enter(missed="keep")
    del world.evaluators[0]
    world.run()
    for task, count in TASKS.items():
        world.add(task, count)
    world.run()
    world.add("unclear", UNCLEAR)
    # Or else a release of the others would wait for these.
    world.run(release_alone=True)
    # The one that the copies will make the largest.
    world.batches = world.batches[1:2]
    for name, roles in ({name: [Role.EXPERT] for name in EXPERTS} | PEOPLE).items():
        grant(ensure_user(name), roles, project=world.project)
    for episode in world.project.episodes.all():
        episode.description["captions"] = CAPTIONS
        episode.save()
        # Or else a contest would measure copies again, and find them to be duplicates.
        ensure_measured(episode)
    _review(world)
    if panel:
        convict(panel=Panel.objects.get(round__qualifying=True), stratum=GOLD_KEEPS)
        _review(world)
    _leave_loose_ends(world)
    advised(world, ADVICE, kind="caption-audit")
    world.settle()
    return world


def open_a_contest(world: World, batch: Batch) -> None:
    gold, actor = gold_of(batch), ensure_user("customer")
    contest = open_contest(
        gold,
        rubric=batch.rubric,
        population=batch.population,
        name="Second round",
        closes_at=timezone.now() + timedelta(days=365),
    )
    for name, says in (("right", {}), ("lenient", {"bad": "keep"})):
        entrant = Scripted(name=name, says=says)
        start_run(contest, register(entrant, [], rubric=batch.rubric, actor=actor))
    world.settle()


def release(world: World) -> None:
    releases.begin(world.project, actor=ensure_user("customer"))
    while under_way(world.project).exists():
        _review(world)


def _review(world: World) -> None:
    """Each expert in turn answers all but what is `unclear`."""
    for expert in map(ensure_user, EXPERTS):
        world.settle()
        queue = queue_for(world.project, expert).exclude(episode__name__contains="unclear")
        for assignment in lease(queue, judge=str(expert.public_id), count=1000):
            said = _answer(assignment.episode.source.instruction, expert)
            submit(
                assignment, said.model_copy(update={"spans": SPANS}), judge=str(expert.public_id)
            )
    world.settle()


def _answer(task: str, expert: User) -> Answer:
    if task == "fixable":
        return Answer(verdict="rework", failures=[Failure(reason="poor_execution", start_s=0.5)])
    if task == "good" or (task == "disputed" and expert.username == "second"):
        return Answer(verdict="keep")
    failures = [Failure(reason="task_not_completed")]
    if expert.username == "second":
        failures.append(Failure(reason="poor_execution"))
    return Answer(verdict="reject", failures=failures)


def _leave_loose_ends(world: World) -> None:
    """A skip, a correction, a proposal, and an audit that found the gates wrong."""
    kept = Audit.objects.filter(verdict="keep", intake__batch=world.batches[0])
    Audit.objects.filter(pk__in=kept[:1]).update(failed_gates=True)
    expert = ensure_user("second")
    [skipped] = lease(queue_for(world.project, expert), judge=str(expert.public_id))
    desk.skip(skipped, Skip.Cause.UNSURE, "", actor=expert)
    wrong = Gold.objects.filter(judgment__verdict="keep").earliest("pk")
    correct_gold(wrong, Answer(verdict="keep"), actor=ensure_user("customer"))
    word = Review.objects.filter(outcome__verdict="rework").earliest("pk").outcome
    Proposal.objects.create(judgment=word, model="scripted", points_to="reject")
    world.settle()
