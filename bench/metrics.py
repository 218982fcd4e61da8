"""How long Prometheus waits for a large project's metrics, on SQLite.

python -m bench.metrics [--episodes 100000]
"""

import argparse
import os
import tempfile
import time
from multiprocessing import active_children
from pathlib import Path

import django
from django.core.management import call_command
from prometheus_client import generate_latest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=100_000)
    episodes = parser.parse_args().episodes
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(KEEPSET_HOME=home, DATABASE_URL="", REDIS_URL="")
        os.environ["DJANGO_SETTINGS_MODULE"] = "keepset.settings"
        django.setup()
        from batches.models import Intake
        from batches.states import SHELVED
        from bench.pages.seeding import seed
        from evaluators.builtin import KINDS
        from evaluators.models import Call
        from jobs.actions import enqueue_each
        from operations.serving.metrics import Everything
        from tests.world import Scripted

        KINDS["scripted"] = Scripted
        call_command("migrate", verbosity=0)
        seed(Path(home, "world"), "panel", episodes)
        for decoder in active_children():
            decoder.terminate()
        enqueue_each("intake.advance", Intake.objects.exclude(SHELVED), subject="pk", project=1)
        print(f"{episodes:,} episodes, a job owed for each, and {Call.objects.count():,} calls")
        for _ in range(5):
            began, used = time.perf_counter(), time.process_time()
            size = len(generate_latest(Everything()))
            wall_s, cpu_s = time.perf_counter() - began, time.process_time() - used
            print(f"{wall_s * 1000:.0f} ms, {cpu_s * 1000:.0f} ms of CPU, {size:,} bytes")
        print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
