"""`keepset serve`: a web server and, with no broker, the local pool beside it."""

import logging
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

import click
from django.conf import settings
from django.db import connection

from accounts.actions import OWNER, ensure_user, make_login_link
from accounts.installation import ensure_same_secret_key
from batches.advice import resume_all_but_advice
from inputs.errors import BadInput
from jobs import pool
from jobs.models import Job
from jobs.sweeps import sweep
from operations.database import start_with
from operations.serving import one_process

SWEEP_S = 2
THREADS = 8
# Kubernetes kills after 30 seconds.
GRACE_S = 25
logger = logging.getLogger(__name__)


class Stopping(Exception):
    """Raised inside the pool, which then lets the jobs under way end and gives the rest back."""


def greet_owner(address: str) -> None:
    owner = ensure_user(OWNER)
    if owner.has_usable_password():
        return
    if settings.KEEPSET_LOG_FORMAT == "json":
        _point_to_a_link(address)
    else:
        click.echo(f"Log in, once, with {address}{make_login_link(owner)}")


def serve(
    host: str, port: int, greet: Callable[[str], None] = greet_owner, *, threads: int = THREADS
) -> None:
    with _listening(host, port):
        server = one_process.Server(host, port, threads=threads)
    stopping = Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    _open(host, server.port, greet)
    chores = [] if settings.REDIS_URL else _start_local_work(stopping)
    with suppress(KeyboardInterrupt):
        server.run(until=stopping.is_set)
    # Whoever pressed Ctrl-C is waiting.
    deadline = time.monotonic() + (GRACE_S if stopping.is_set() else 1)
    stopping.set()
    server.finish(deadline)
    for chore in chores:
        chore.join(max(0, deadline - time.monotonic()))
    if any(chore.is_alive() for chore in chores):
        logger.warning("Stopped with jobs under way. The next start takes them up.")
        # Python would wait for the pool's threads.
        os._exit(0)


def serve_on_many(host: str, port: int, *, processes: int, threads: int = THREADS) -> None:
    from operations.serving.many_processes import Server

    with _listening(host, port):
        server = Server(host, port, processes=processes, threads=threads, grace_s=GRACE_S)
    _open(host, server.port, _point_to_a_link)
    server.run()


@contextmanager
def _listening(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise BadInput(f"Cannot listen on {host}:{port}: {error}. Try another --port.") from error


def _open(host: str, port: int, greet: Callable[[str], None]) -> None:
    # A SQLite file is one machine's.
    if connection.vendor != "sqlite":
        start_with(ensure_same_secret_key, wait=True)
    local = f"http://{host}:{port}"
    address = settings.KEEPSET_PUBLIC_URL or local
    _say(f"Keepset is at {address}/" + ("" if address == local else f" and listens at {local}/"))
    start_with(lambda: greet(address), wait=True)
    start_with(resume_all_but_advice, wait=True)
    connection.close()


def _point_to_a_link(address: str) -> None:
    """What a production server prints is collected, so it prints no link."""
    _say(f"`keepset user NAME` prints a link that logs in at {address}/")


def _say(news: str) -> None:
    (logger.info if settings.KEEPSET_LOG_FORMAT == "json" else click.echo)(news)


def _start_local_work(stopping: Event) -> list[Thread]:
    def heed(_: int) -> None:
        if stopping.is_set():
            raise Stopping

    # Apart, so that hours of measuring hold up no deadline or alarm.
    chores = [(lambda: pool.work(Job.objects.all(), heed), pool.PAUSE_S), (sweep, SWEEP_S)]
    threads = [Thread(target=_repeat, args=(*chore, stopping), daemon=True) for chore in chores]
    for thread in threads:
        thread.start()
    return threads


def _repeat(chore: Callable[[], object], pause_s: float, stopping: Event) -> None:
    while not stopping.is_set():
        try:
            chore()
        except Stopping:
            break
        except Exception:
            logger.exception("Local work failed, and will be tried again")
            connection.close()
            stopping.wait(SWEEP_S)
        stopping.wait(pause_s)
    connection.close()
