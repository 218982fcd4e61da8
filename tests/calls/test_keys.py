import logging
import subprocess
import sys
import traceback

import pytest

from evaluators.calls.access import lacks
from evaluators.calls.errors import CallFailed, CannotCall
from evaluators.calls.model import Model
from inputs.documents import Document
from inputs.errors import BadInput
from tests.calls.asking import KEEP, question
from tests.model_server import KEY, KEY_VARIABLE, Fault, ModelServer

PASTED = "sk-dummy0123456789abcdef"
ECHOES = {
    "refused": Fault(401, error={"message": KEY}),
    "error": Fault(400, {"X-Echo": KEY}, error={"message": f"You sent {KEY}"}),
    "where an error is cut": Fault(400, body=b"." * 475 + KEY.encode()),
    "page": Fault(body=KEY.encode()),
    "field": Fault(text=f'{{"{KEY}": 1}}'),
    "refusal": Fault(text=KEY, stop="refusal"),
    "model": Fault(model=KEY),
}


@pytest.mark.parametrize("echo", ECHOES.values(), ids=ECHOES)
def test_an_echoed_key_reaches_no_error_log_or_entry(server, caller, caplog, api, echo):
    for name in ("", "openai", "anthropic", "httpx2", "httpcore2"):
        caplog.set_level(logging.DEBUG, name)
    server.play(*[echo] * 5)
    with pytest.raises((CallFailed, CannotCall)) as failure:
        caller.ask(server.model(api=api), question())
    told = "".join(traceback.format_exception(failure.value))
    assert caplog.text
    assert KEY[:12] not in told + caplog.text + repr(caller.ledger.entries)


def test_a_key_in_a_good_answer_is_masked(server, caller, api):
    server.reply = lambda _: KEEP | {"note": f"With {KEY}."}
    assert caller.ask(server.model(api=api), question()).note == "With [key]."


@pytest.mark.parametrize("is_a_rival", [False, True])
def test_another_server_gets_nothing_that_is_meant_for_a_vendor(
    caller, monkeypatch, api, is_a_rival
):
    if is_a_rival:
        # Anthropic's servers also speak OpenAI's API.
        rival = "anthropic" if api == "openai" else "openai"
        monkeypatch.setattr(Model, "vendor", rival)
        monkeypatch.setenv(KEY_VARIABLE, KEY)
    for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"{api.upper()}_{name}", PASTED)
    monkeypatch.setenv(f"{api.upper()}_CUSTOM_HEADERS", f"X-Gateway: {PASTED}")
    with ModelServer(lambda _: KEEP, key=KEY if is_a_rival else None) as server:
        caller.ask(server.model(api=api), question())
    assert PASTED not in repr(server.requests[0].headers)


def test_a_redirect_is_not_followed(server, caller, api):
    with ModelServer(lambda _: KEEP) as elsewhere:
        server.play(Fault(307, {"Location": f"{elsewhere.url}/v1/messages"}))
        with pytest.raises(CannotCall, match="redirects"):
            caller.ask(server.model(api=api), question())
    assert elsewhere.count == 0


@pytest.mark.parametrize(
    ("key", "told"), [("", "needs a key"), ("two\nlines", "no key has"), ("wrong", "HTTP 401")]
)
def test_an_absent_or_refused_key_stops_the_work(server, caller, monkeypatch, api, key, told):
    model = server.model(api=api)
    monkeypatch.setenv(KEY_VARIABLE, key)
    with pytest.raises(CannotCall, match=f"{told}.*{KEY_VARIABLE}|{KEY_VARIABLE}.*{told}"):
        caller.ask(model, question())


def test_only_a_vendors_own_address_needs_its_key(monkeypatch, api):
    variable = f"{api.upper()}_API_KEY"
    assert variable in lacks(Model(name="judge", api=api))
    assert lacks(Model(name="judge", api=api, url="http://127.0.0.1:1")) is None
    monkeypatch.setenv(variable, PASTED)
    assert lacks(Model(name="judge", api=api)) is None


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ("api: anthropic, temperature: 0", "temperature: Anthropic's API takes no"),
        ("api: anthropic, effort: none", "effort: Anthropic's lowest"),
        (f"key_variable: {PASTED}", "key_variable: .*never the key"),
        (f"api_key: {PASTED}", "api_key: there is no such field"),
        (f"url: 'http://me:{PASTED}@127.0.0.1'", "url: .*no key"),
        (f"url: 'http://127.0.0.1/v1?key={PASTED}'", "url: .*no key"),
        (f"url: 'http://127.0.0.1/{PASTED}/v1'", "url: .*no key"),
        ("url: '127.0.0.1:8080'", "url: give an address"),
        ("url: 'http://127.0.0.1:port'", "url: give an address"),
        ("url: 'http://127.0.0.1/v1/chat/completions'", "leave out /chat/completions"),
        ("api: anthropic, url: 'http://127.0.0.1/v1/'", "leave out /v1"),
        ("url: 'http://127.0.0.1/v1', key_variable: OPENAI_API_KEY", "sent only to"),
        ("key_variable: ANTHROPIC_API_KEY", "sent only to"),
    ],
)
def test_a_bad_setting_is_explained_without_repeating_a_key(fields, told):
    with pytest.raises(BadInput, match=told) as failure:
        Document.parse(f"{{name: judge, {fields}}}", name="judge.yaml").validate(Model)
    assert PASTED not in f"{failure.value} {failure.value.__cause__}"


def test_importing_the_caller_imports_no_sdk():
    code = "import sys, evaluators.calls.caller; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"openai", "anthropic", "httpx2", "django"} & set(modules)
