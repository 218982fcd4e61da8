"""What each step of a release, and of choosing a panel, costs in a large project on SQLite.

python -m bench.release_speed [--home FOLDER] [--episodes 100000] [--only REGEX] [--profile]
"""

import argparse
import cProfile
import os
import pstats
import re
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from keepset.cli.boot import boot


def cost_of(step, *, profile):
    """Its processor seconds and its queries. What it writes is rolled back."""
    from django.db import connection, transaction

    queries = []

    def note(execute, sql, *rest):
        began = time.thread_time()
        result = execute(sql, *rest)
        queries.append((time.thread_time() - began, sql))
        return result

    # A job starts with no pages in its connection's cache.
    connection.close()
    with transaction.atomic():
        call, profiler = step(), cProfile.Profile(time.thread_time)
        with connection.execute_wrapper(note):
            began = time.thread_time()
            profiler.runcall(call) if profile else call()
            seconds = time.thread_time() - began
        transaction.set_rollback(True)
    if profile:
        pstats.Stats(profiler).sort_stats("cumulative").print_stats(f"{Path.cwd()}/(?!.venv)", 18)
        for took, sql in sorted(queries, reverse=True)[:8]:
            print(f"  {took:.2f} s: {sql[:60]} … {sql.partition(' WHERE ')[2][:300]}")
    return seconds, len(queries)


def main(options, home):
    os.environ.update(KEEPSET_HOME=str(home.resolve()), DATABASE_URL="", REDIS_URL="")
    boot()
    from bench import release_steps
    from evaluators.builtin import KINDS
    from tests.world import Scripted

    KINDS["scripted"] = Scripted
    if not (home / "seeded").exists():
        release_steps.seed(home / "world", options.episodes)
        (home / "seeded").touch()
    print(release_steps.describe())
    print(f"{'':64}{'CPU s':>7}{'queries':>9}")
    passed = True
    for step, limit_s in release_steps.LIMITS_S.items():
        if re.search(options.only, step.__name__):
            costs = [cost_of(step, profile=options.profile) for _ in range(options.repeats)]
            seconds = median(seconds for seconds, _ in costs)
            fault = f"  over {limit_s} s" if limit_s and seconds > limit_s else ""
            passed &= not fault
            print(f"{step.__doc__:64}{seconds:7.2f}{costs[0][1]:9,}{fault}", flush=True)
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    return passed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, help="keep the project here, for the next run")
    parser.add_argument("--episodes", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="", help="time only the steps whose functions match")
    parser.add_argument("--profile", action="store_true", help="show where the time goes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(options, options.home or Path(scratch)) else 1)
