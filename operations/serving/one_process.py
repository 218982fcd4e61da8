"""Waitress: one process, on any platform, that needs no proxy in front of it."""

import time
from collections.abc import Callable
from typing import Any

import waitress
from django.core.servers.basehttp import get_internal_wsgi_application
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import BaseWSGIServer

from operations.serving.middleware import largest_body

LOOK_S = 0.1


class Server:
    def __init__(self, host: str, port: int, *, threads: int) -> None:
        self._sockets: dict[int, Any] = {}
        server = waitress.create_server(
            get_internal_wsgi_application(),
            self._sockets,
            host=host,
            port=port,
            threads=threads,
            max_request_body_size=largest_body(),
            # KEEPSET_PUBLIC_URL and KEEPSET_PROXIES say how far these are believed.
            clear_untrusted_proxy_headers=False,
        )
        self.port = int(getattr(server, "effective_port", port))

    def run(self, until: Callable[[], bool]) -> None:
        while not until():
            wasyncore.loop(LOOK_S, map=self._sockets, count=1)

    def finish(self, deadline: float) -> None:
        """Answer what has been asked, and take no more. Waitress's own stop drops answers."""
        for one in list(self._sockets.values()):
            if isinstance(one, BaseWSGIServer):
                # Its own `close` would also stop threads from saying that an answer is ready.
                wasyncore.dispatcher.close(one)
        wasyncore.loop(LOOK_S, map=self._sockets, count=1)
        self.run(until=lambda: not self._is_busy() or time.monotonic() > deadline)

    def _is_busy(self) -> bool:
        channels = [one for one in self._sockets.values() if isinstance(one, HTTPChannel)]
        return any(one.request or one.requests or one.total_outbufs_len for one in channels)
