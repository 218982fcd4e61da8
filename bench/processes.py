"""What a command costs, with every process that it starts and waits for."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

KEEPSET = [sys.executable, "-m", "keepset"]


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    largest_process_mb: float


def cost_of(command):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
        errors.seek(0)
        said = errors.read().decode()
    # A checker exits with 1 when it finds something.
    if os.waitstatus_to_exitcode(status) not in (0, 1) or "Traceback" in said:
        sys.exit(f"{command[0]} failed:\n{said}")
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
