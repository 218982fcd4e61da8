"""One signed request, as Standard Webhooks specifies, to a host that the operator allows."""

import hmac
import re
import socket
import time
from base64 import b64decode, b64encode
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPSConnection
from threading import Timer

from django.conf import settings

from inputs.errors import BadInput

TIMEOUT_S = 15
# Narrower than URLs are, so that the host which is checked is the host which is called.
ADDRESS = re.compile(
    r"(?P<scheme>https?)://(?P<host>[A-Za-z0-9.-]+)(:(?P<port>[0-9]{1,5}))?(?P<path>/[!-~]{0,2000})?"
)


def allowed_target(url: str) -> tuple[bool, str, int, str]:
    """Whether it is HTTPS, its host, its port and its path."""
    if not (parts := ADDRESS.fullmatch(url)):
        raise BadInput("Give an address like https://example.com/hook, with no login or spaces.")
    secure, host = parts["scheme"] == "https", parts["host"].lower()
    port = int(parts["port"] or (443 if secure else 80))
    hosts = settings.KEEPSET_WEBHOOK_HOSTS
    if f"{host}:{port}" not in hosts and not (secure and port == 443 and host in hosts):
        raise BadInput(f"The operator has not allowed {host}:{port} in KEEPSET_WEBHOOK_HOSTS.")
    return secure, host, port, parts["path"] or "/"


def signature(secret: str, message_id: str, timestamp: int, body: str) -> str:
    key = b64decode(secret.removeprefix("whsec_"))
    signed = hmac.digest(key, f"{message_id}.{timestamp}.{body}".encode(), "sha256")
    return f"v1,{b64encode(signed).decode()}"


def post(url: str, body: str, *, secret: str, message_id: str) -> int:
    """The response's status. Its body is never read, and no redirect or proxy is followed."""
    secure, host, port, path = allowed_target(url)
    now = int(time.time())
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(now),
        "webhook-signature": signature(secret, message_id, now, body),
    }
    connect = HTTPSConnection if secure else HTTPConnection
    with closing(connect(host, port, timeout=TIMEOUT_S)) as connection:
        connection.connect()
        # A socket's time-out starts again with each byte, so it does not bound a slow answer.
        deadline = Timer(TIMEOUT_S, _hang_up, [connection.sock])
        deadline.start()
        try:
            connection.request("POST", path, body.encode(), headers)
            with connection.getresponse() as response:
                return response.status
        finally:
            deadline.cancel()


def _hang_up(line: socket.socket) -> None:
    with suppress(OSError):
        line.shutdown(socket.SHUT_RDWR)
