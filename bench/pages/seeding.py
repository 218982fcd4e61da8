"""A small project made by the real flow, and then multiplied row by row.

Copies share their models' videos, and their records do not verify.
"""

import hashlib
import random
import uuid
from pathlib import Path

from django.db import connection, transaction
from django.db.models import Model

from accounts.actions import ensure_user, grant
from accounts.models import Role
from audits.models import Audit
from batches.advice import ADVISED, advise
from batches.models import Batch, Decision, Intake, Line
from checks.models import Measured
from episodes.models import Episode
from evaluators.actions import register
from jobs.actions import sweep
from judgments.actions import lease, submit
from judgments.models import Assignment, Judgment
from records.merkle import HASH_BYTES
from records.models import Record
from reviews.models import Gold, Placement, Review
from reviews.queries import queue_for
from rubrics.answers import Answer, Failure
from tests.world import RUBRIC, Scripted, World

ROLES = (Role.CUSTOMER, Role.EXPERT, Role.BUILDER)
# A copy's id is its number times this, plus its model's id.
STRIDE = 10_000
BATCH_SHARES = (0.8, 0.15, 0.05)
# Gold is the work of people, so it grows more slowly than a project does.
SHARES = {"gold": 0.01, "pending": 0.05, "expert": 0.04, "panel": 0.9}
# Each table that is copied, and the way from it to its episode.
OWNERS: dict[type[Model], str] = {
    Episode: "pk",
    Measured: "episode",
    Intake: "episode",
    Line: "intake__episode",
    Decision: "intake__episode",
    Record: "decision__intake__episode",
    Assignment: "episode",
    Judgment: "episode",
    Review: "episode",
    Audit: "intake__episode",
    Placement: "gold__episode",
    Gold: "episode",
}
NAME = "printf('day-%03d/take-%06d', c.n / 500, c.n)"
SESSION, TASK = "printf('session-%04d', c.n / 50)", "printf('Put away object %d', c.n % 40)"
RIG, OPERATOR = "printf('rig-%d', c.n % 12)", "printf('operator-%d', c.n / 50 % 30)"
POSITION = "sha('position', c.n)"
# SQL for the columns in which a copy differs from its model, `t`.
VARIED: dict[type[Model], dict[str, str]] = {
    Episode: {
        "name": NAME,
        "group": SESSION,
        "content": "sha('content', c.n)",
        "digest": "sha('digest', c.n)",
    },
    Intake: {"position": POSITION, "lot": "c.lot"},
    Line: {
        "name": NAME,
        "task": TASK,
        "session": SESSION,
        "rig": RIG,
        "operator": OPERATOR,
        "pipeline": "printf('v%d', c.n / 20000)",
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
    Placement: {"content": "sha('content', c.n)"},
    Gold: {"freeze_id": "t.freeze_id"},
}
VARIED[Record]["subtrees"] = f"subtrees(t.subtrees, {VARIED[Record]['index']})"


def seed(folder: Path, episodes: int) -> None:
    folder.mkdir()
    batch = _real_batch(World(folder))
    with transaction.atomic():
        _plan_copies(batch, episodes - Episode.objects.count())
        for model in OWNERS:
            _copy(model)


def _real_batch(world: World) -> Batch:
    world.rubric = RUBRIC.replace("fresh_rate: 0", "fresh_rate: 0.3")
    world.add_gold()
    for task, count in (("good", 18), ("bad", 6), ("unclear", 4)):
        world.add(task, count)
    world.enter()
    world.run()
    [batch] = world.batches
    users = {role: ensure_user(role) for role in ROLES}
    for role, user in users.items():
        grant(user, [role], project=world.project)
    expert = users[Role.EXPERT]
    queue = queue_for(world.project, expert).exclude(episode__name__contains="unclear")
    while dealt := lease(queue, judge=str(expert.public_id)):
        bad = Answer(verdict="reject", failures=[Failure(reason="task_not_completed")])
        said = bad if "bad" in dealt[0].episode.name else Answer(verdict="keep")
        submit(dealt[0], said, judge=str(expert.public_id))
        world.settle()
    sweep()
    adviser = Scripted(name="adviser", says={"unclear": "keep"})
    advise(batch, register(adviser, [], rubric=batch.rubric, actor=users[Role.CUSTOMER]), blind=0)
    world.settle()
    return batch


def _plan_copies(first: Batch, count: int) -> None:
    kinds: dict[str, list[int]] = {kind: [] for kind in SHARES}
    gold = set(Gold.objects.values_list("episode", flat=True))
    for episode, by in Intake.objects.values_list("episode", "decision__decided_by"):
        kinds["gold" if episode in gold else by or "pending"].append(episode)
    # An audit that has become gold is copied without its gold, as most are too recent to be.
    audited = list(Audit.objects.values_list("intake__episode", flat=True))
    kinds["expert"] += audited
    draw, rows = random.Random(1), []
    lot_size = first.rubric.rubric.audits.lot_size
    for number, share in enumerate(BATCH_SHARES):
        batch = first
        if number:
            batch = first.rubric.batches.create(name=f"week-{number}", population=first.population)
        chosen = draw.choices(list(SHARES), list(SHARES.values()), k=round(count * share))
        for place, kind in enumerate(chosen):
            model = draw.choice(kinds[kind])
            rows.append((len(rows) + 1, model, batch.pk, place // lot_size + 1, kind == "gold"))
    database = connection.connection
    database.execute("CREATE TEMP TABLE copies (n INTEGER PRIMARY KEY, episode, batch, lot, gold)")
    database.executemany("INSERT INTO copies VALUES (?, ?, ?, ?, ?)", rows)
    database.create_function("sha", 2, lambda *of: hashlib.sha256(repr(of).encode()).hexdigest())
    database.create_function("uuid", 0, lambda: uuid.uuid4().hex)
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
    owned = rows.values_list(OWNERS[model], "pk")
    database.executemany("INSERT INTO owned VALUES (?, ?)", list(owned))
    database.execute(
        f"INSERT INTO {table} ({', '.join(columns)}) SELECT {', '.join(columns.values())} "
        "FROM copies c CROSS JOIN owned o ON o.episode = c.episode "
        f"CROSS JOIN {table} t ON t.{model._meta.pk.column} = o.id "
        + ("WHERE c.gold" if model in (Gold, Placement) else "")
    )
    database.execute("DROP TABLE owned")
