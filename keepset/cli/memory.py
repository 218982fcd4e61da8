import ctypes
import platform

M_ARENA_MAX = -8


def fit_address_limit() -> None:
    """Under `ulimit -v`, have all threads allocate from one arena.

    glibc reserves 64 MB of addresses for each thread's own, which soon reaches the limit.
    """
    if platform.libc_ver()[0] == "glibc":
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
