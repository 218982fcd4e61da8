"""Every client goes by the environment's proxies. The proxies here forward nothing."""

import os
import socketserver
from base64 import b64encode
from threading import Thread

import pytest

from evaluators.calls.caller import ModelCaller
from evaluators.calls.errors import CannotCall
from evaluators.calls.ledger import MemoryLedger
from evaluators.runner import server as runner
from inputs import proxies
from inputs.buckets import Unavailable
from inputs.hub.client import Client
from inputs.hub.session import use_proxies
from inputs.proxies import BadProxy, proxy_for
from tests.calls.asking import KEEP, question
from tests.model_server import ModelServer

TOKEN = "a-token-for-this-test"


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(runner, "RETRY", runner.RETRY.new(total=0))
    monkeypatch.setattr("evaluators.calls.caller.FIRST_BACKOFF_S", 0.001)


@pytest.fixture
def proxy(monkeypatch):
    """Notes what it is asked to connect to, and refuses. Loopback is sent through it too."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            said = self.request.recv(4096)
            if said.startswith(b"\5"):
                self.request.sendall(b"\5\0")
                port = int.from_bytes(self.request.recv(4096)[-2:])
                server.heard.append(f"SOCKS :{port}")
                self.request.sendall(b"\5\2\0\1" + bytes(6))
            else:
                server.heard.append(said.decode())
                self.request.sendall(b"HTTP/1.1 403 No\r\nContent-Length: 0\r\n\r\n")

    monkeypatch.setattr(proxies, "_is_this_machine", lambda _: False)
    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.place = [], f"127.0.0.1:{server.server_address[1]}"
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("variables", "url", "chosen"),
    [
        ({"HTTPS_PROXY": "proxy:3128"}, "https://a.invalid", "http://proxy:3128"),
        ({"HTTPS_PROXY": "proxy:3128"}, "http://a.invalid", None),
        ({"all_proxy": "socks://proxy:1080/"}, "https://a.invalid", "socks5h://proxy:1080/"),
        ({"HTTPS_PROXY": "p:1", "ALL_PROXY": "socks4://q"}, "https://a.invalid", "http://p:1"),
        ({"ALL_PROXY": "socks4://q"}, "http://127.0.0.2:8000", None),
        ({"ALL_PROXY": "p:1"}, "http://[::1]:8000", None),
        ({"ALL_PROXY": "p:1", "NO_PROXY": "x, .lab.invalid"}, "https://a.lab.invalid:8", None),
        ({"ALL_PROXY": "p:1", "NO_PROXY": "lab.invalid"}, "https://slab.invalid", "http://p:1"),
        ({"ALL_PROXY": "p:1", "NO_PROXY": "x,192.0.2.0/24"}, "http://192.0.2.7", None),
        ({"ALL_PROXY": "p:1", "NO_PROXY": "*"}, "https://a.invalid", None),
    ],
)
def test_the_proxy_is_chosen_for_each_address(monkeypatch, variables, url, chosen):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert proxy_for(url) == chosen


@pytest.mark.parametrize("value", ["socks4://me:hunter2@proxy", "http://me:hunter2@proxy:port"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(monkeypatch, value):
    monkeypatch.setenv("ALL_PROXY", value)
    with pytest.raises(BadProxy, match="ALL_PROXY") as failure:
        proxy_for("https://a.invalid")
    assert "hunter2" not in str(failure.value)


def call_model(url):
    with ModelServer(lambda _: KEEP) as server:
        ModelCaller(MemoryLedger()).ask(server.model(url=f"{url}/v1"), question())


def call_server(url):
    runner.Server(url, TOKEN).get("anything")


def call_hub(url):
    from huggingface_hub import get_session

    use_proxies()
    with pytest.MonkeyPatch.context() as patch, Client._explained(None):
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        get_session().get(url)


@pytest.mark.parametrize("call", [call_model, call_server, call_hub])
@pytest.mark.parametrize("scheme", ["http", "socks", "socks5"])
def test_each_client_goes_through_the_proxy_and_explains_its_refusal(
    proxy, monkeypatch, call, scheme
):
    if scheme == "http":
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:p%40ss@{proxy.place}")
        expected = [f"CONNECT {proxy.place}", b64encode(b"me:p@ss").decode()]
    else:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://{proxy.place}")
        expected = [f"SOCKS :{proxy.server_address[1]}"]
    with pytest.raises((CannotCall, runner.Unreachable, Unavailable)):
        call(f"https://{proxy.place}")
    assert all(words in proxy.heard[0] for words in expected)
    assert TOKEN not in "".join(proxy.heard)


def test_a_proxy_that_cannot_be_used_holds_a_models_work(proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks4://{proxy.place}")
    with pytest.raises(CannotCall, match="ALL_PROXY is not"):
        call_model(f"http://{proxy.place}")
