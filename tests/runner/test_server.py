from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from evaluators.runner import server as calls
from inputs.errors import BadInput

TOKEN = "a-token-for-this-test"


@pytest.fixture
def stub(monkeypatch):
    """A server that gives each of `replies` in turn, and notes the credentials that it gets."""
    monkeypatch.setattr(calls, "RETRY", calls.RETRY.new(backoff_factor=0))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            stub.heard.append(self.headers["Authorization"])
            status, body = stub.replies.pop(0)
            self.send_response(status)
            self.send_header("Retry-After", "7")
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as stub:
        stub.heard, stub.client = [], calls.Server(f"http://127.0.0.1:{stub.server_port}/", TOKEN)
        Thread(target=stub.serve_forever, args=[0.01]).start()
        yield stub
        stub.shutdown()


def test_a_busy_server_is_asked_again_when_it_says(stub, monkeypatch):
    waits = []
    monkeypatch.setattr("urllib3.util.retry.time.sleep", waits.append)
    stub.replies = [(429, b""), (503, b""), (200, b'{"id": 1}')]
    assert (stub.client.post("anything"), waits) == ({"id": 1}, [7, 7])


def test_a_link_is_fetched_without_the_token(stub, tmp_path):
    stub.replies = [(200, b"footage")]
    stub.client.download(f"{stub.client.url}/clip", tmp_path / "clip")
    assert ((tmp_path / "clip").read_bytes(), stub.heard) == (b"footage", [None])


@pytest.mark.parametrize("status", [200, 404])
def test_another_kind_of_server_is_named_as_such(stub, status):
    stub.replies = [(status, b"<html>")]
    with pytest.raises(calls.Unreachable, match="does not answer as Keepset"):
        stub.client.get("me")


@pytest.mark.parametrize(
    ("url", "token"), [("127.0.0.1:8000", TOKEN), ("http://127.0.0.1", f"{TOKEN}\nmore")]
)
def test_a_malformed_address_or_token_is_refused_without_repeating_the_token(url, token):
    with pytest.raises(BadInput) as refused:
        calls.Server(url, token)
    assert TOKEN not in str(refused.value)
