import os
import re
import runpy

import pytest
from click.testing import CliRunner
from django.test import Client

from accounts.actions import ensure_user, make_login_link
from inputs.errors import BadInput
from keepset.cli import main
from tests.command.conftest import Shell
from tests.needs import ROOT

PUBLIC = "https://keepset.example.com"
PROXIED = {"Host": "keepset.example.com", "X-Forwarded-Proto": "https"}


@pytest.fixture
def read(monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))

    def read(**variables):
        os.environ.update(variables)
        return runpy.run_path(str(ROOT / "keepset/settings.py"))

    return read


@pytest.fixture
def public(read, settings, db):
    usual = read()
    for name, value in read(KEEPSET_PUBLIC_URL=f"{PUBLIC}:443/").items():
        if name.isupper() and value != usual.get(name):
            setattr(settings, name, value)


def test_djangos_deployment_check_is_clean_but_for_hsts_preloading(tmp_path, read):
    keepset = Shell(tmp_path)
    keepset.env["KEEPSET_PUBLIC_URL"] = PUBLIC
    said = keepset("manage", "check", "--deploy", "--fail-level", "INFO")
    assert said == "System check identified no issues (1 silenced).\n"
    assert read(KEEPSET_PUBLIC_URL=PUBLIC)["SILENCED_SYSTEM_CHECKS"] == ["security.W021"]


def test_behind_an_https_proxy_a_person_logs_in_with_secure_cookies(public):
    browser = Client(enforce_csrf_checks=True, headers=PROXIED)
    page = browser.get(link := make_login_link(ensure_user("ann")))
    form = {"csrfmiddlewaretoken": page.context["csrf_token"]}
    assert browser.post(link, form, headers={"Origin": "https://a.example"}).status_code == 403
    assert browser.post(link, form, headers={"Origin": PUBLIC}).status_code == 302
    secure = {name for name, cookie in browser.cookies.items() if cookie["secure"]}
    assert secure == set(browser.cookies) >= {"sessionid", "csrftoken", "keepset_browser"}
    assert page["Strict-Transport-Security"] == "max-age=31536000; includeSubDomains"


def test_plain_http_and_other_hosts_reach_only_the_probes(public):
    assert Client().get("/login/", headers={"Host": "localhost"}).url == f"{PUBLIC}/login/"
    assert Client().get("/login/", headers=PROXIED | {"Host": "a.example"}).status_code == 400
    for probe in ("/healthz", "/readyz"):
        assert Client().get(probe, headers={"Host": "10.0.0.7:8000"}).status_code == 200


def test_a_printed_link_has_the_public_address(public, monkeypatch):
    monkeypatch.setattr("keepset.cli.user.boot", lambda: None)
    assert CliRunner().invoke(main, ["user", "ann"]).stdout.startswith(f"{PUBLIC}/login/")


def test_a_body_that_is_too_large_is_refused_unread(client, settings):
    settings.KEEPSET_UPLOAD_LIMIT_MB = 1
    refused = client.post("/api/v1/versions/register", CONTENT_LENGTH="2000001")
    assert (refused.status_code, refused.json()["errors"][0]["code"]) == (413, "too_large")


def test_secrets_come_from_files_unless_their_variables_are_set(read, tmp_path):
    (tmp_path / "KEEPSET_SECRET_KEY").write_text("from a file\n")
    (tmp_path / "KEEPSET_METRICS_TOKEN").write_text("from a file")
    (tmp_path / "signing_keys").mkdir()
    found = read(KEEPSET_SECRETS=str(tmp_path), KEEPSET_METRICS_TOKEN="x" * 20)
    assert (found["SECRET_KEY"], found["KEEPSET_METRICS_TOKEN"]) == ("from a file", "x" * 20)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("KEEPSET_PUBLIC_URL", "keepset.example.com"),
        ("KEEPSET_PUBLIC_URL", f"{PUBLIC}/under/a/path"),
        ("KEEPSET_PUBLIC_URL", "https://[:::]"),
        ("KEEPSET_PROXIES", "1.5"),
        ("KEEPSET_LEASE_S", "0"),
        ("KEEPSET_MODEL_OUTAGE_S", "nan"),
        ("KEEPSET_UPLOAD_LIMIT_MB", "2GB"),
        ("KEEPSET_LOG_FORMAT", "xml"),
        ("KEEPSET_METRICS_TOKEN", "hunter2"),
        ("KEEPSET_SECRETS", "/no/such/folder"),
        ("DATABASE_URL", "postgress://keepset:hunter2@localhost/keepset"),
    ],
)
def test_a_wrong_variable_is_named_and_no_secret_is_repeated(read, name, value):
    with pytest.raises(BadInput, match=name) as refusal:
        read(**{name: value})
    assert "hunter2" not in str(refusal.value)


def test_several_processes_need_redis():
    result = CliRunner().invoke(main, ["serve", "--processes", "2"])
    assert (result.exit_code, "needs REDIS_URL" in result.stderr) == (2, True)


def test_the_manual_has_every_variable_that_the_settings_read():
    source = "".join(
        (ROOT / f"keepset/{one}.py").read_text() for one in ("settings", "environment")
    )
    variables = set(re.findall(r'\(\s*"([A-Z]+_[A-Z_]+)"', source)) - {"HTTP_X_FORWARDED_PROTO"}
    manual = (ROOT / "docs/operating/operating.md").read_text()
    assert "KEEPSET_LEASE_S" in variables
    assert {name for name in variables if f"| `{name}` |" not in manual} == set()
