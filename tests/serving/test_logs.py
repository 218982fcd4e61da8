import io
import json
import logging
from urllib.parse import quote

import pytest
from django.core import signing
from django.test import Client

from accounts.actions import ensure_user, make_login_link, make_token
from jobs.actions import run
from jobs.models import Job
from operations.logs import AsJson, AsText

pytestmark = pytest.mark.django_db
RANDOM = "Zx8_k-3Qw" * 5


@pytest.fixture
def logged(caplog):
    handler = logging.StreamHandler(stream := io.StringIO())
    handler.setFormatter(AsJson())
    for name in ("keepset", "jobs"):
        caplog.set_level(logging.INFO, name)
    logging.root.addHandler(handler)
    yield lambda: [json.loads(line) for line in stream.getvalue().splitlines()]
    logging.root.removeHandler(handler)


def test_a_request_is_one_line_that_names_its_route_and_not_its_path(client, logged):
    user = ensure_user("ann")
    link, token = make_login_link(user), make_token("tests", actor=user)
    response = client.post(f"{link}?next=/", headers={"Authorization": f"Bearer {token}"})
    [line] = logged()
    expected = {"route": "login-link", "method": "POST", "status": 302, "client": "127.0.0.1"}
    assert line.items() >= (expected | {"request_id": response["X-Request-ID"]}).items()
    assert line["duration_ms"] > 0
    assert not any(secret in str(line) for secret in (link.split("/")[2], token))


def test_a_crash_is_logged_under_its_requests_id_without_the_link(logged, monkeypatch):
    link = make_login_link(ensure_user("ann"))
    monkeypatch.setattr("accounts.actions.spend_login_link", lambda _: 1 / 0)
    response = Client(raise_request_exception=False).post(link)
    crash, line = logged()
    assert (response.status_code, line["status"]) == (500, 500)
    assert crash["request_id"] == line["request_id"] == response["X-Request-ID"]
    assert "ZeroDivisionError" in crash["exception"]
    assert link.split("/")[2] not in str(crash)


@pytest.mark.parametrize(
    ("proxies", "given", "is_kept"),
    [(1, "from-the-proxy", True), (0, "from-a-caller", False), (1, '"quoted text"', False)],
)
def test_a_request_id_is_taken_only_from_a_proxy(client, settings, proxies, given, is_kept):
    settings.KEEPSET_PROXIES = proxies
    answered = client.get("/healthz", headers={"X-Request-ID": given})["X-Request-ID"]
    assert (answered == given) == is_kept


def test_a_failed_job_is_logged_with_its_task_subject_and_project(logged):
    run(Job.objects.create(task="no.such.task", subject=7, project=3, queue="decide"))
    [line] = logged()
    assert (line["task"], line["subject"], line["project"]) == ("no.such.task", 7, 3)


@pytest.mark.parametrize("formatter", [AsText(), AsJson()])
@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("/join/{}/", RANDOM),
        ("?next=" + quote("/join/", safe="") + "{}", RANDOM),
        pytest.param("/api/v1/media/{}/signals.json", signing.dumps(1), id="signed just now"),
        ("Authorization: Bearer {}", RANDOM),
        ("keepset_{}", RANDOM),
        ("whsec_{}", RANDOM),
        ("redis://:{}@localhost/0", "p@ss"),
        ("postgres://keepset:{}@localhost/keepset", "hunter2"),
        ("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----", RANDOM),
        ("Incorrect API key: {}", "a-dummy-model-key"),
    ],
)
def test_secrets_are_taken_out_of_messages_and_tracebacks(formatter, around, secret, monkeypatch):
    monkeypatch.setenv("MY_MODEL_KEY", "a-dummy-model-key")
    said = around.format(secret)
    error = (ValueError, ValueError(said), None)
    line = formatter.format(logging.makeLogRecord({"msg": said, "exc_info": error}))
    assert (secret[-12:] in line, line.count("[hidden]")) == (False, 2)
