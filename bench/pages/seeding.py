"""A large project for the pages to show, multiplied from a small one."""

import random
from collections import defaultdict
from pathlib import Path

from django.db import connection, transaction

from audits.models import Audit
from audits.release.estimates import store_estimate
from batches.advice import ADVISED
from batches.advice_summaries import note_all
from batches.models import Batch, Intake
from batches.panels.progress import progress_of
from batches.stored_totals import fold
from bench.pages.copying import Copy, multiply
from bench.pages.evaluating import add_evaluators
from bench.pages.originals import open_a_contest, originals, release
from bench.pages.walking import client_of
from contests.models import Round
from episodes.models import Episode
from reviews.models import Gold
from tests.model_server import ModelServer
from tests.world import World

BATCH_SHARES = (0.8, 0.1, 0.1)
# Gold is the work of people, so it grows more slowly than a project does.
DECIDED = {"gold": 0.01, "expert": 0.09, "panel": 0.9}
BY_HAND = {"gold": 0.01, "expert": 0.04, "pending": 0.95}
# For each batch. With a panel, the last comes after a release of the others.
SHARES = {"panel": (DECIDED, DECIDED, {"pending": 0.5, "panel": 0.5}), "manual": (BY_HAND,) * 3}
CALLS = f"""
INSERT INTO evaluators_call (project_id, scope, step, request, model, served_model, raw, error,
    input_tokens, output_tokens, cost_usd, created_at)
SELECT ?, uuid_text(public_id), 'look', position, 'scripted', '', hex(zeroblob(1000)), '',
    5000, 500, 0.01, datetime() FROM judgments_assignment
WHERE "then" = '{ADVISED}' AND (state = 'answered' OR position LIKE 'ff%')
"""


def seed(folder: Path, stage: str, episodes: int, server: ModelServer) -> None:
    folder.mkdir()
    world = originals(folder, panel=stage == "panel")
    _, largest, last = Batch.objects.order_by("pk")
    batches = (largest, another_batch(largest, "second-week"), last)
    models, draw, count = _models(), random.Random(1), episodes - Episode.objects.count()
    for batch, size, shares in zip(batches, BATCH_SHARES, SHARES[stage], strict=True):
        if stage == "panel" and batch == last:
            release(world)
        kinds = draw.choices(list(shares), list(shares.values()), k=round(count * size))
        with transaction.atomic():
            multiply([Copy(draw.choice(models[kind]), batch, kind) for kind in kinds])
        note_gold_as_read(world)
    connection.connection.execute(CALLS, [world.project.pk])
    for one in Batch.objects.all():
        note_all(one)
    if stage == "panel":
        open_a_contest(world, largest)
    link_two_passes(largest)
    fold(world.project.pk)
    store_estimate(world.project)
    # No worker runs from here on, so nothing is sent.
    add_evaluators(largest, server, client_of("builder"))
    world.project.webhooks.create(url="http://127.0.0.1/", secret="unused")


def link_two_passes(batch: Batch) -> None:
    """As if one of its episodes had been made from another's footage."""
    first, second = Episode.objects.filter(intakes__batch=batch).order_by("pk")[:2]
    Episode.objects.filter(pk=second.pk).update(original=first, footage=first.footage)


def another_batch(like: Batch, name: str) -> Batch:
    return like.rubric.batches.create(
        name=name, population=like.population, fresh_level=like.fresh_level
    )


def note_gold_as_read(world: World) -> None:
    """As if the last round had been held on all that has been copied, so that none is due."""
    progress = progress_of(world.project)
    Round.objects.update(labels_then=progress.labels, batches_then=progress.batches)


def _models() -> dict[str, list[int]]:
    """The episodes that can be copied, by kind. A certificate covers no copy."""
    kinds: dict[str, list[int]] = defaultdict(list)
    gold = set(Gold.objects.values_list("episode", flat=True))
    uncertified = Intake.objects.filter(certified=False)
    for episode, by in uncertified.values_list("episode", "decision__decided_by"):
        kinds["gold" if episode in gold else by or "pending"].append(episode)
    # An audit that has become gold is copied without its gold, as most are too recent to be.
    audits = Audit.objects.filter(intake__in=uncertified)
    kinds["expert"] += audits.values_list("intake__episode", flat=True)
    return kinds
