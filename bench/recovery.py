"""Whether anything is lost when workers, servers and the model fail under running batches.

python -m bench.recovery [--faults 50] [--seed 0]
"""

import argparse
import tempfile
import time
from pathlib import Path

from tests.chaos import HASTE, Chaos
from tests.deployment import Deployment
from tests.services import Postgres, Redis

# Two share a queue, so that one takes over the other's jobs.
WORKERS = {
    "first": ["--queue", "decode", "--queue", "judge"],
    "second": ["--queue", "judge", "--queue", "decide"],
    "third": ["--queue", "decide", "--queue", "decode"],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres() as postgres,
        Redis() as redis,
        Deployment(Path(folder), postgres=postgres, redis=redis, call_s=2, **HASTE) as deployment,
    ):
        deployment.seat_a_panel()
        began, chaos = time.perf_counter(), Chaos(deployment, WORKERS, seed=options.seed)
        found = chaos.run(options.faults, episodes_per_fault=15)
        print(f"{found.faults.total()} faults in {time.perf_counter() - began:.0f} s")
        for kind, count in sorted(found.faults.items()):
            print(f"  {kind.replace('_', ' '):28}{count:3}")
        print(f"{chaos.episodes} episodes: {dict(found.outcomes)}")
        print(f"{found.judgments} judgments, {found.answers_by_http} of them accepted by HTTP")
        print(f"{found.records} records; {found.paid_twice} answers were bought twice")
        if found.harms:
            raise SystemExit("\n".join([deployment.logs(), *found.harms]))
    print("Nothing was lost.")


if __name__ == "__main__":
    main()
