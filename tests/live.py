"""The live server, for as long as one test lasts."""

import threading

import pytest
from werkzeug.wsgi import ClosingIterator

PATIENCE_S = 60


class Gate:
    """A WSGI application that passes requests on until it is closed."""

    def __init__(self, application):
        self.application, self.is_open = application, True
        self.under_way, self.changed = set(), threading.Condition()

    def __call__(self, environ, start_response):
        request = object()
        with self.changed:
            if not self.is_open:
                start_response("503 Service Unavailable", [("Content-Length", "0")])
                return [b""]
            self.under_way.add(request)
        response = self.application(environ, start_response)
        return ClosingIterator(response, lambda: self._end(request))

    def close(self):
        """Let no request in, and wait for those that are under way."""
        with self.changed:
            self.is_open = False
            assert self.changed.wait_for(lambda: not self.under_way, PATIENCE_S)

    def _end(self, request):
        with self.changed:
            self.under_way.discard(request)
            self.changed.notify_all()


@pytest.fixture
def live_server(live_server, world):
    """A closed page leaves requests behind, which must end before the test's database does."""
    server = live_server.thread.httpd
    inner = server.get_app()
    gate = Gate(inner.application if isinstance(inner, Gate) else inner)
    server.set_app(gate)
    yield live_server
    gate.close()
