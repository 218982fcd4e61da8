import os


def usable_cores() -> int:
    """Those that this process may run on. A cluster's scheduler allows it few of a machine's."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
