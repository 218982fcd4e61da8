"""Time a backup taken while the log grows, its restore, and a move to a throwaway PostgreSQL.

python -m bench.backups [RECORDS] [UPLOAD_MB]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from threading import Event, Thread

from keepset.cli.boot import boot
from tests.services import Postgres

# A child's peak would include its parent's, so a small process stands between them.
MEASURE = """
import resource, subprocess, sys, time
began = time.monotonic()
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{time.monotonic() - began:.1f} s, {used.ru_utime + used.ru_stime:.1f} s of processor,",
      f"{used.ru_maxrss / 1024:.0f} MB:", (done.stdout + done.stderr).partition("\\n")[0])
sys.exit(done.returncode)
"""


def timed(*arguments, **env):
    print(arguments[0], end=": ", flush=True)
    command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "keepset", *map(str, arguments)]
    subprocess.run(command, env=os.environ | env, check=True)


def main(folder, records=100_000, upload_mb=1000):
    for name in ("DATABASE_URL", "REDIS_URL", "KEEPSET_BUCKET", "KEEPSET_KEYS"):
        os.environ.pop(name, None)
    os.environ["KEEPSET_HOME"] = str(folder / "home")
    boot()
    from django.db import connection, transaction

    from accounts.actions import OWNER, ensure_project, ensure_user
    from records.actions import append
    from records.statements import Subject

    project = ensure_project("bench", actor=ensure_user(OWNER))

    def add():
        subjects, filler = [Subject("a", "0" * 64)], os.urandom(1000).hex()
        append(project=project, kind="filler", subjects=subjects, predicate={"filler": filler})

    with transaction.atomic():
        for _ in range(records):
            add()
    connection.close()
    (unpacked := folder / "home/archives" / ("0" * 64)).mkdir(parents=True)
    for number in range(upload_mb):
        (unpacked / f"{number}.mp4").write_bytes(os.urandom(1_000_000))
    print(f"SQLite: {(folder / 'home/keepset.sqlite3').stat().st_size / 1e6:.0f} MB")

    stop, waits = Event(), []

    def keep_adding():
        while not stop.wait(0.02):
            began = time.monotonic()
            add()
            waits.append(time.monotonic() - began)
        connection.close()

    (writer := Thread(target=keep_adding, daemon=True)).start()
    timed("backup", folder / "backup.tar")
    stop.set()
    writer.join()
    print(f"Meanwhile {len(waits)} records were added, the slowest in {max(waits):.2f} s")
    timed("restore", folder / "backup.tar", KEEPSET_HOME=str(folder / "restored"))
    with Postgres() as server:
        timed("move-to-postgres", DATABASE_URL=server.url)
        timed("backup", folder / "postgres.tar", DATABASE_URL=server.url)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *map(int, sys.argv[1:]))
