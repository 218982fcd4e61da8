"""No request to the live server outlasts its test, whose tables are emptied next."""

import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pytest
from django.core.signals import request_started
from django.urls import reverse

from tests.live import live_server  # noqa: F401


class SlowRequest:
    """A request that the server holds until the test's checks are over, or for a moment."""

    def __init__(self, sender):
        self.sender, self.address = sender, None
        self.begun, self.checked, self.resumed = (threading.Event() for _ in range(3))

    def hold(self, **_):
        self.begun.set()
        self.checked.wait(0.2)
        self.resumed.set()

    def send(self, server):
        self.address = server.thread.host, server.thread.port
        self.reply = self.sender.submit(self.status)

    def status(self):
        client = HTTPConnection(*self.address, timeout=60)
        try:
            client.request("GET", reverse("login"))
            return client.getresponse().status
        finally:
            client.close()


@pytest.fixture
def slow(transactional_db):
    """Its checks come after the server's teardown and before the database's."""
    with ThreadPoolExecutor(1) as sender:
        request = SlowRequest(sender)
        request_started.connect(request.hold)
        yield request
        was_awaited = request.resumed.is_set()
        request.checked.set()
        request_started.disconnect(request.hold)
        assert (was_awaited, request.reply.result(), request.status()) == (True, 200, 503)


@pytest.fixture
def world(world, slow):
    """The server is set up before whatever a test names, but after the world that it needs."""
    return world


@pytest.mark.parametrize("turn", ["first", "after the gate has closed once"])
def test_a_left_over_request_is_awaited_and_a_later_one_refused(slow, live_server, turn):  # noqa: F811
    slow.send(live_server)
    assert slow.begun.wait(60)
