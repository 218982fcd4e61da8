import os
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

GRACE_S = 3
SHOW_CURSOR = b"\x1b[?25h"


@contextmanager
def sigterm_as_ctrl_c() -> Iterator[None]:
    """Makes SIGTERM raise `KeyboardInterrupt`, so that what is half-written is cleared away."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def ending_soon_after_ctrl_c() -> Iterator[None]:
    """Ends the process GRACE_S after Ctrl-C, if it is still there. For work that can resume.

    Python waits for every thread, and a job's may wait minutes on a model. Nor does the main thread
    heed a signal while it waits inside a library, so another thread listens for it.
    """
    ours, pythons = socket.socketpair()
    pythons.setblocking(False)
    before = signal.set_wakeup_fd(pythons.fileno())
    Thread(target=_end_after_ctrl_c, args=[ours], daemon=True).start()
    try:
        yield
    finally:
        signal.set_wakeup_fd(before)
        pythons.close()


def _end_after_ctrl_c(signals: socket.socket) -> None:
    with signals:
        while signal.SIGINT not in (heard := signals.recv(64)):
            if not heard:
                return
    time.sleep(GRACE_S)
    try:
        # A progress bar hides the cursor.
        os.write(2, SHOW_CURSOR * os.isatty(2))
        os.write(2, b"\nStopped with work under way. Run this again to go on.\n")
    finally:
        os._exit(1)
