"""Gunicorn: processes that are forked from this one, and replaced if they die."""

import socket
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.servers.basehttp import get_internal_wsgi_application
from django.db import connections
from gunicorn import glogging
from gunicorn.app.base import BaseApplication

# Longer than proxies keep an idle connection, or they would send a request down a closed one.
KEEP_ALIVE_S = 130


class Logger(glogging.Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        """LOGGING has done it."""
        self.error_log.propagate = True


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, host: str, port: int, *, processes: int, threads: int, grace_s: int) -> None:
        # Bound here, since gunicorn would try a taken port five times and not say which it got.
        family, *_, address = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
        self.port: int = listener.getsockname()[1]
        self._options = {
            "bind": f"fd://{listener.detach()}",
            "workers": processes,
            "worker_class": "gthread",
            "threads": threads,
            "preload_app": True,
            "graceful_timeout": grace_s,
            "keepalive": KEEP_ALIVE_S,
            "limit_request_line": 8190,
            "logger_class": Logger,
            "control_socket_disable": True,
            # KEEPSET_PUBLIC_URL and KEEPSET_PROXIES say how far a proxy's headers are believed.
            "forwarded_allow_ips": "",
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        # Once for all processes, and before any is asked whether it is ready.
        import_module(settings.ROOT_URLCONF)
        connections.close_all()
        return get_internal_wsgi_application()
