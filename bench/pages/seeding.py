"""A small project, multiplied row by row.

Copies share their models' videos, and their records do not verify.
"""

import hashlib
import random
import uuid
from collections import defaultdict
from pathlib import Path

from django.db import connection, transaction
from django.db.models import Model

from audits.models import Alarm, Audit, Evidence
from batches.advice import ADVISED
from batches.advice_summaries import note_all
from batches.models import Batch, Decision, Intake, IntakeSummary
from bench.pages.originals import open_a_contest, originals
from checks.models import Measured
from episodes.models import Episode
from evaluators.models import Annotated, Proposal
from judgments.models import Assignment, Judgment
from records.merkle import HASH_BYTES
from records.models import Record
from reviews.models import Gold, Placement, Review, Skip

# A copy's id is its number times this, plus its model's id.
STRIDE = 10_000
BATCH_SHARES = (0.8, 0.15, 0.05)
# Gold is the work of people, so it grows more slowly than a project does.
SHARES = {
    "panel": {"gold": 0.01, "pending": 0.05, "expert": 0.09, "panel": 0.85},
    "manual": {"gold": 0.01, "pending": 0.95, "expert": 0.04},
}
# At either size, so that the two projects' pages have as many rows.
LOTS = 50
# Each table that is copied, and the ways from it to its episode.
OWNERS: dict[type[Model], str] = {
    Episode: "pk",
    Measured: "episode",
    Intake: "episode",
    IntakeSummary: "intake__episode",
    Decision: "intake__episode",
    Record: "decision__intake__episode recalled__intake__episode",
    Assignment: "episode",
    Judgment: "episode",
    Review: "episode",
    Skip: "review__episode",
    Annotated: "judgment__episode",
    Proposal: "judgment__episode",
    Audit: "intake__episode",
    Evidence: "episode",
    Alarm.recalled.through: "intake__episode",
    Placement: "gold__episode",
    Gold: "episode",
}
# The tables that only some copies have a row in.
ONLY = {Gold: "c.kind = 'gold'", Placement: "c.kind = 'gold'", Skip: "c.n % 20 = 0"}
NAME = "printf('day-%03d/take-%06d', c.n / 500, c.n)"
SESSION, TASK = "printf('session-%04d', c.n / 50)", "printf('Put away object %d', c.n % 40)"
RIG, OPERATOR = "printf('rig-%d', c.n % 12)", "printf('operator-%d', c.n / 50 % 30)"
# Experts take the lowest positions first.
POSITION = "iif(c.kind = 'expert', '000', '') || sha('position', c.n)"
FLAGS = "iif(c.n % 7 = 0, '|recording_fault|', iif(c.n % 31 = 0, '|poor_execution|', ''))"
CALLS = f"""
INSERT INTO evaluators_call (project_id, scope, step, request, model, served_model, raw, error,
    input_tokens, output_tokens, cost_usd, created_at)
SELECT ?, uuid_text(public_id), 'look', position, 'scripted', '', hex(zeroblob(1000)), '',
    5000, 500, 0.01, datetime() FROM judgments_assignment
WHERE "then" = '{ADVISED}' AND (state = 'answered' OR position LIKE 'ff%')
"""
# SQL for the columns in which a copy differs from its model, `t`.
VARIED: dict[type[Model], dict[str, str]] = {
    Episode: {
        "name": NAME,
        "group": SESSION,
        "content": "sha('content', c.n)",
        "digest": "sha('digest', c.n)",
    },
    Intake: {"position": POSITION, "lot": "c.lot"},
    IntakeSummary: {
        "name": NAME,
        "task": TASK,
        "session": SESSION,
        "rig": RIG,
        "operator": OPERATOR,
        "pipeline": "printf('v%d', c.n / 20000)",
        "flagged": FLAGS,
        "claimed": "c.n % 9 > 0",
        "badness": "c.n * 7919 % 1000 / 1000.0",
        "decided_at": "datetime(t.decided_at, printf('-%d seconds', c.n * 20))",
    },
    Record: {"index": '(SELECT max("index") FROM records_record) + row_number() OVER ()'},
    Assignment: {
        "position": POSITION,
        "subject": f"iif(t.\"then\" = '{ADVISED}', c.batch, c.n * {STRIDE} + t.subject)",
    },
    Review: {"subject": f"c.n * {STRIDE} + t.subject"},
    Evidence: {"number": "c.n * 100 + t.number"},
    Placement: {"content": "sha('content', c.n)"},
    Gold: {"freeze_id": "t.freeze_id"},
}
VARIED[Record]["subtrees"] = f"subtrees(t.subtrees, {VARIED[Record]['index']})"


def seed(folder: Path, stage: str, episodes: int) -> None:
    folder.mkdir()
    world = originals(folder, panel=stage == "panel", lot_size=episodes // LOTS)
    [batch] = world.batches
    with transaction.atomic():
        _plan_copies(batch, SHARES[stage], episodes - Episode.objects.count())
        for model in OWNERS:
            _copy(model)
        connection.connection.execute(CALLS, [world.project.pk])
    for one in Batch.objects.all():
        note_all(one)
    if stage == "panel":
        open_a_contest(world, batch)
    # No worker runs from here on, so nothing is sent.
    world.project.webhooks.create(url="http://127.0.0.1/", secret="unused")


def _plan_copies(first: Batch, shares: dict[str, float], count: int) -> None:
    kinds: dict[str, list[int]] = defaultdict(list)
    gold = set(Gold.objects.values_list("episode", flat=True))
    for episode, by in Intake.objects.values_list("episode", "decision__decided_by"):
        kinds["gold" if episode in gold else by or "pending"].append(episode)
    # An audit that has become gold is copied without its gold, as most are too recent to be.
    kinds["expert"] += Audit.objects.values_list("intake__episode", flat=True)
    draw, rows = random.Random(1), []
    lot_size = first.rubric.definition.audits.lot_size
    for number, share in enumerate(BATCH_SHARES):
        batch = first
        if number:
            batch = first.rubric.batches.create(name=f"week-{number}", population=first.population)
        chosen = draw.choices(list(shares), list(shares.values()), k=round(count * share))
        for place, kind in enumerate(chosen):
            model = draw.choice(kinds[kind])
            rows.append((len(rows) + 1, model, batch.pk, place // lot_size + 1, kind))
    database = connection.connection
    database.execute("CREATE TEMP TABLE copies (n INTEGER PRIMARY KEY, episode, batch, lot, kind)")
    database.executemany("INSERT INTO copies VALUES (?, ?, ?, ?, ?)", rows)
    database.create_function("sha", 2, lambda *of: hashlib.sha256(repr(of).encode()).hexdigest())
    database.create_function("uuid", 0, lambda: uuid.uuid4().hex)
    database.create_function("uuid_text", 1, lambda digits: str(uuid.UUID(digits)))
    database.create_function("subtrees", 2, _subtrees)


def _subtrees(model: bytes, index: int) -> bytes:
    """As many hashes as the log expects at this index."""
    return model[:HASH_BYTES] * (index ^ (index + 1)).bit_length()


def _copy(model: type[Model]) -> None:
    rows = model._default_manager.all()
    if model in (Assignment, Judgment):
        contest = Assignment.objects.filter(then__startswith="contests.")
        rows = rows.exclude(**{"pk__in" if model is Assignment else "assignment__in": contest})
    columns = {}
    for field in model._meta.concrete_fields:
        value = f't."{field.column}"'
        if field.primary_key or field.related_model in OWNERS:
            value = f"c.n * {STRIDE} + {value}"
        elif field.related_model is Batch:
            value = "c.batch"
        elif field.name == "public_id":
            value = "uuid()"
        columns[f'"{field.column}"'] = VARIED.get(model, {}).get(field.attname, value)
    database, table = connection.connection, model._meta.db_table
    database.execute("CREATE TEMP TABLE owned (episode, id, PRIMARY KEY (episode, id))")
    owned = {row for way in OWNERS[model].split() for row in rows.values_list(way, "pk")}
    database.executemany("INSERT INTO owned VALUES (?, ?)", owned)
    database.execute(
        f"INSERT INTO {table} ({', '.join(columns)}) SELECT {', '.join(columns.values())} "
        "FROM copies c CROSS JOIN owned o ON o.episode = c.episode "
        f"CROSS JOIN {table} t ON t.{model._meta.pk.column} = o.id "
        + f"WHERE {ONLY.get(model, True)}"
    )
    database.execute("DROP TABLE owned")
