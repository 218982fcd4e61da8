import atexit
import ctypes
import gc
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
REUSED_BYTES = 32 << 20


def fit_address_limit() -> None:
    """Under `ulimit -v`, have all threads allocate from one arena.

    glibc reserves 64 MB of addresses for each thread's own, which soon reaches the limit.
    """
    if platform.libc_ver()[0] == "glibc":
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def reuse_freed_memory() -> None:
    """Have glibc keep the blocks that measuring frees, which the kernel would clear each time."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, REUSED_BYTES)
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 2 * REUSED_BYTES)


def collect_rarely() -> None:
    """Most objects come from imports and last, so the collector skips them at the exit too."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
