import os
import signal
from multiprocessing import parent_process
from threading import Thread


def end_with_parent() -> None:
    """Makes this process ignore Ctrl-C, and exit when its parent does, even if that is killed."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()
