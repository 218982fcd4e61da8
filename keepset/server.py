"""The web server, with the local pool beside it."""

import logging
import time
from threading import Thread

import click
import waitress
from django.conf import settings
from django.db import connection

from accounts.actions import OWNER, ensure_user, make_login_link
from inputs.errors import BadInput
from jobs import pool
from jobs.actions import sweep
from jobs.models import Job
from keepset.wsgi import application

SWEEP_S = 2
logger = logging.getLogger(__name__)


def serve(host: str, port: int) -> None:
    try:
        server = waitress.create_server(application, host=host, port=port, threads=8)
    except (OSError, ValueError) as error:
        raise BadInput(f"Cannot listen on {host}:{port}: {error}. Try another --port.") from error
    address = f"http://{host}:{getattr(server, 'effective_port', port)}"
    click.echo(f"Keepset is at {address}/")
    owner = ensure_user(OWNER)
    if not owner.has_usable_password():
        click.echo(f"Log in, once, with {address}{make_login_link(owner)}")
    if not settings.REDIS_URL:
        Thread(target=_work_forever, daemon=True).start()
    server.run()


def _work_forever() -> None:
    swept = 0.0
    while True:
        try:
            pool.work(Job.objects.all())
            if time.monotonic() - swept > SWEEP_S:
                sweep()
                swept = time.monotonic()
        except Exception:
            logger.exception("The local pool failed, and will try again")
            connection.close()
            time.sleep(SWEEP_S)
        time.sleep(pool.PAUSE_S)
