from dataclasses import replace

import pytest

from evaluators.calls.errors import CallFailed
from evaluators.calls.model import Model
from evaluators.calls.questions import Bounds
from evaluators.calls.requests import Request
from tests.calls.asking import KEEP, PRICE, Verdict, picture, question, together


def test_each_picture_is_sent_as_it_is_after_its_label(server, caller, api):
    red, blue = picture(label="0.00 s"), picture("blue", detail="low")
    reply = caller.ask(server.model(api=api), question(parts=("Well?", red, " ", blue)))
    (sent,) = server.requests
    assert reply == Verdict(**KEEP)
    assert (sent.api, sent.step, sent.system) == (api, "look", "Judge.")
    assert sent.parts == ["Well?", "0.00 s", red.jpeg, blue.jpeg]
    assert sent.schema["$defs"]["ReasonId"]["enum"] == ["dropped"]


def test_settings_go_by_each_apis_own_name(server, caller):
    asked = question(parts=(picture(detail="low"),))
    caller.ask(server.model(effort="low", temperature=0, seed=0, max_tokens=99), asked)
    caller.ask(server.model(api="anthropic", effort="max", max_tokens=128_000), asked)
    openai, anthropic = (request.body for request in server.requests)
    sampling = {"reasoning_effort": "low", "temperature": 0, "seed": 0, "max_completion_tokens": 99}
    assert sampling.items() <= openai.items()
    assert openai["messages"][1]["content"][0]["image_url"]["detail"] == "low"
    assert (anthropic["output_config"]["effort"], anthropic["max_tokens"]) == ("max", 128_000)


def test_a_follow_up_carries_the_turns_before_it(server, caller, api):
    first = question()
    caller.ask(server.model(api=api), first.followed_by(Verdict(**KEEP), "sure", "Sure?"))
    assert server.requests[0].turns == [
        ("user", ["Well?", picture().jpeg]),
        ("assistant", [Verdict(**KEEP).model_dump_json()]),
        ("user", ["Sure?"]),
    ]


def test_a_model_held_to_stamped_times_is_offered_only_those(server, caller, api):
    asked = question(parts=(picture(time_s=2.5), picture(time_s=0.5)))
    caller.ask(server.model(api=api, stamped_times=True), asked)
    assert server.requests[0].schema["$defs"]["Seconds"]["enum"] == [0.5, 2.5]


def test_a_rubric_with_no_reasons_still_gives_a_valid_schema(server, caller, api):
    assert caller.ask(server.model(api=api), question(bounds=Bounds(10))).verdict == "keep"


@pytest.mark.parametrize(
    ("api", "count", "change", "told"),
    [
        ("openai", 501, {}, "501 pictures"),
        ("anthropic", 21, {"width": 2001}, "2,001 pixels"),
        ("anthropic", 25, {"jpeg": bytes(10**6)}, "limit is 32,000,000"),
    ],
)
def test_a_request_past_a_limit_is_never_sent(server, caller, api, count, change, told):
    with pytest.raises(CallFailed, match=told) as failure:
        caller.ask(server.model(api=api), question(parts=(replace(picture(), **change),) * count))
    assert (failure.value.cause, server.count) == ("request_refused", 0)


def test_the_digest_covers_what_is_asked_and_not_how_the_model_is_reached():
    def digest(asked=None, **fields):
        return Request(Model(**{"name": "judge"} | fields), asked or question()).digest

    assert digest() == digest(url="http://127.0.0.1:1/v1", key_variable="OTHER", price=PRICE)
    models = [{}, {"name": "other"}, {"api": "anthropic"}, {"effort": "low"}, {"max_tokens": 99}]
    pictures = [picture("blue"), picture(detail="low"), picture(label="a grasp")]
    questions = [question(parts=("Well?", it)) for it in pictures]
    questions += [question(step="vote"), question(system="Be kind."), question(bounds=Bounds(9))]
    digests = [digest(**fields) for fields in models] + list(map(digest, questions))
    assert len(set(digests)) == len(digests)


def test_the_same_question_from_many_threads_is_paid_for_once(server, caller):
    server.delay_s = 0.02
    together(6, lambda _: caller.ask(server.model(price=PRICE), question()))
    assert (server.count, caller.ledger.cost_usd) == (1, 0.002)
