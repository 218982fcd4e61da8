"""One process's HTTP server, which is Waitress."""

import socket
import time
from collections.abc import Callable
from typing import Any

import waitress
from django.core.servers.basehttp import get_internal_wsgi_application
from waitress import wasyncore
from waitress.adjustments import Adjustments
from waitress.channel import HTTPChannel
from waitress.server import BaseWSGIServer
from waitress.task import ErrorTask, WSGITask

from inputs.errors import BadInput
from operations.serving.middleware import largest_body

LOOK_S = 0.1
# Longer than proxies keep an idle connection, or they would send a request down a closed one.
KEEP_ALIVE_S = 130
# Idle ones count too. Windows can watch no more than 512 sockets.
MOST_CONNECTIONS = 500


def listen(host: str, port: int) -> list[socket.socket]:
    """Returns a listening socket for each of the host's addresses."""
    try:
        found = Adjustments(host=host, port=port).listen
        return [socket.create_server(address, family=family) for family, *_, address in found]
    except (OSError, ValueError) as error:
        raise BadInput(f"Cannot listen on {host}:{port}: {error}. Try another --port.") from error


class Channel(HTTPChannel):  # type: ignore[misc]
    def error_task_class(self, channel: HTTPChannel, request: Any) -> Any:
        """Lets `bound_bodies` word the refusal of a body that is too large, and was not read."""
        if request.content_length <= largest_body():
            return ErrorTask(channel, request)
        request.headers["CONNECTION"] = "close"
        return WSGITask(channel, request)


class Server:
    def __init__(self, listeners: list[socket.socket], *, threads: int) -> None:
        self._sockets: dict[int, Any] = {}
        waitress.create_server(
            get_internal_wsgi_application(),
            self._sockets,
            sockets=listeners,
            threads=threads,
            channel_timeout=KEEP_ALIVE_S,
            connection_limit=MOST_CONNECTIONS,
            max_request_body_size=largest_body() + 1,
            # KEEPSET_PUBLIC_URL and KEEPSET_PROXIES say how far these are believed.
            clear_untrusted_proxy_headers=False,
        )
        self._listeners = [one for one in self._sockets.values() if isinstance(one, BaseWSGIServer)]
        for listener in self._listeners:
            listener.channel_class = Channel

    def run(self, until: Callable[[], bool]) -> None:
        while not until():
            wasyncore.loop(LOOK_S, use_poll=True, map=self._sockets, count=1)

    def finish(self, deadline: float) -> None:
        """Answer what has been asked, and take no more. Waitress's own stop drops answers."""
        for listener in self._listeners:
            # Its own `close` would also stop threads from saying that an answer is ready.
            wasyncore.dispatcher.close(listener)
        wasyncore.loop(LOOK_S, use_poll=True, map=self._sockets, count=1)
        self.run(until=lambda: not self._is_busy() or time.monotonic() > deadline)

    def _is_busy(self) -> bool:
        channels = [one for one in self._sockets.values() if isinstance(one, HTTPChannel)]
        return any(one.request or one.requests or one.total_outbufs_len for one in channels)
