"""The web server, with the local pool beside it."""

import logging
import time
from collections.abc import Callable
from threading import Thread

import click
import waitress
from django.conf import settings
from django.db import connection

from accounts.actions import OWNER, ensure_user, make_login_link
from batches.advice import resume_all_but_advice
from inputs.errors import BadInput
from jobs import pool
from jobs.actions import sweep
from jobs.models import Job
from keepset.wsgi import application

SWEEP_S = 2
logger = logging.getLogger(__name__)


def greet_owner(address: str) -> None:
    owner = ensure_user(OWNER)
    if not owner.has_usable_password():
        click.echo(f"Log in, once, with {address}{make_login_link(owner)}")


def serve(host: str, port: int, greet: Callable[[str], None] = greet_owner) -> None:
    # One megabyte more, for the form around an upload.
    largest = (settings.KEEPSET_UPLOAD_LIMIT_MB + 1) * 1_000_000
    try:
        server = waitress.create_server(
            application, host=host, port=port, threads=8, max_request_body_size=largest
        )
    except (OSError, ValueError) as error:
        raise BadInput(f"Cannot listen on {host}:{port}: {error}. Try another --port.") from error
    address = f"http://{host}:{getattr(server, 'effective_port', port)}"
    click.echo(f"Keepset is at {address}/")
    greet(address)
    resume_all_but_advice()
    if not settings.REDIS_URL:
        # Apart, so that hours of measuring hold up no deadline or alarm.
        for chore, pause_s in (
            (lambda: pool.work(Job.objects.all()), pool.PAUSE_S),
            (sweep, SWEEP_S),
        ):
            Thread(target=_repeat, args=(chore, pause_s), daemon=True).start()
    server.run()


def _repeat(chore: Callable[[], object], pause_s: float) -> None:
    while True:
        try:
            chore()
        except Exception:
            logger.exception("Local work failed, and will be tried again")
            connection.close()
            time.sleep(SWEEP_S)
        time.sleep(pause_s)
