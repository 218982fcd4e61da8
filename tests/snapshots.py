"""Many tests begin by building the same world. The first builds it, and the rest get a copy."""

import sqlite3
import time
from copy import deepcopy
from functools import wraps

from django.conf import settings
from django.db import connection

from accounts.models import User

# A world holds leases and deadlines, so an old one is not what a test would have built.
FRESH_FOR_S = 60
taken = {}


def remembered(step):
    """For a step that depends only on its arguments and on a world in which nothing has run.

    A test that has patched anything takes the step itself, as does every test on PostgreSQL.
    """

    @wraps(step)
    def take(world, *arguments, **options):
        if connection.vendor != "sqlite" or world.is_patched() or User.objects.exists():
            return step(world, *arguments, **options)
        for key in [key for key, one in taken.items() if one.is_stale]:
            del taken[key]
        ours = [getattr(settings, name) for name in dir(settings) if name.startswith("KEEPSET_")]
        key = (step, repr((arguments, options, state_of(world), ours)), files_of(world))
        if key in taken:
            return taken[key].restore(world)
        result = step(world, *arguments, **options)
        taken[key] = Snapshot(world, result)
        return result

    return take


def state_of(world):
    return {name: value for name, value in vars(world).items() if name != "is_patched"}


def files_of(world):
    files = sorted(path for path in world.folder.rglob("*") if path.is_file())
    return tuple((path, path.read_bytes()) for path in files)


class Snapshot:
    def __init__(self, world, result):
        self.world, self.files, self.at = world, files_of(world), time.monotonic()
        self.objects = deepcopy((state_of(world), result), {id(world): world})
        self.database = sqlite3.connect(":memory:")
        connection.ensure_connection()
        connection.connection.backup(self.database)

    @property
    def is_stale(self):
        return time.monotonic() - self.at > FRESH_FOR_S

    def restore(self, world):
        self.database.backup(connection.connection)
        for path, content in self.files:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        state, result = deepcopy(self.objects, {id(self.world): world})
        vars(world).update(state)
        return result
