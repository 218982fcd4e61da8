from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from accounts.models import Project
from evaluators.calls.caller import ModelCaller
from evaluators.calls.errors import CallFailed, CannotCall
from evaluators.calls.estimates import worst_usd
from evaluators.calls.ledger import MemoryLedger
from evaluators.calls.requests import Request
from evaluators.ledger import ProjectCaller, ProjectLedger, Spent, set_cap, spent
from evaluators.models import Call, Reservation
from inputs.errors import BadInput
from jobs.connections import ConnectionPool
from tests.calls.asking import KEEP, PRICE, question, together
from tests.model_server import MALFORMED, RATE_LIMITED, REFUSAL, Fault


def ask(project, model, scope="a", step="look"):
    """Shares nothing with an earlier call but the database, as after a restart."""
    return ModelCaller(ProjectLedger(project.pk, scope)).ask(model, question(step=step))


def test_every_request_is_kept_with_its_answer_and_cost(project, server, api):
    server.play(RATE_LIMITED, Fault(text="no\0"))
    ask(project, server.model(api=api, price=PRICE), step="long" * 50)
    limited, bad, good = Call.objects.order_by("pk")
    assert (limited.error, limited.cost_usd, limited.request) == ("rate_limited", 0, bad.request)
    assert (bad.error, bad.raw, bad.cost_usd) == ("malformed", "no\ufffd", 0.002)
    assert (good.error, good.served_model, good.input_tokens) == ("", "judge", 1000)
    assert spent(project) == Spent(3, 2000, 200, 0.004, unpriced_calls=0, cap_usd=None)
    assert ProjectLedger(project.pk, "a").cost_usd == 0.004


def test_a_crash_between_two_requests_pays_for_neither_twice(project, server, api, monkeypatch):
    def crash(*_):
        raise KeyboardInterrupt

    model = server.model(api=api, price=PRICE)
    server.play(MALFORMED)
    with monkeypatch.context() as patch:
        patch.setattr("evaluators.calls.caller._corrected", crash)
        with pytest.raises(KeyboardInterrupt):
            ask(project, model)
    assert server.count == 1
    assert ask(project, model) == ask(project, model)
    assert (server.count, spent(project).usd) == (2, 0.004)


def test_a_paid_failure_is_recalled_with_no_key_and_no_money_left(project, server):
    server.play(REFUSAL)
    for fields in ({}, {"key_variable": "KEEPSET_TEST_UNSET"}):
        with pytest.raises(CallFailed, match="declined"):
            ask(project, server.model(**fields))
        set_cap(project, 0)
    assert server.count == 1


@pytest.mark.parametrize(
    ("earlier", "is_long"),
    [
        (["unavailable", "timed_out"], True),
        (["cannot_call"], False),
        (["rate_limited", ""], False),
    ],
)
def test_an_outage_is_timed_from_its_own_first_call(project, earlier, is_long):
    for error in earlier:
        project.calls.create(scope="a", error=error)
    project.calls.update(created_at=timezone.now() - timedelta(days=1))
    project.calls.create(scope="a", error="unavailable")
    ledger = ProjectLedger(project.pk, "a")
    assert ledger.has_been_unanswered_for(timedelta(hours=1)) == is_long
    assert ledger.has_been_unanswered_for(timedelta(0))


def test_no_other_scope_or_project_reuses_an_answer(project, server):
    other = Project.objects.create(organisation=project.organisation, name="other")
    for asker, scope in ((project, "a"), (project, "b"), (other, "a")):
        ask(asker, server.model(), scope)
    assert server.count == 3
    assert ProjectLedger(project.pk, "a").cost_usd is None
    assert spent(project).unpriced_calls == 2


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("kept_in", ["memory", "database"])
def test_the_cap_holds_under_threads_and_is_used_up(project, server, kept_in):
    server.delay_s, memory = 0.02, MemoryLedger(cap_usd=0.02)
    model = server.model(price=PRICE, max_tokens=100, concurrency=20)
    set_cap(project, 0.02)

    def attempt(n):
        ledger = memory if kept_in == "memory" else ProjectLedger(project.pk, str(n))
        try:
            return ModelCaller(ledger).ask(model, question(step=str(n))).verdict
        except CannotCall as why:
            return str(why)
        finally:
            connection.close()

    ends = together(16, attempt)
    total = memory.cost_usd if kept_in == "memory" else spent(project).usd
    assert 0.02 - worst_usd(Request(model, question())) < total <= 0.02
    assert ends.count("keep") == server.count == round(total / 0.002)
    assert all("spending cap of $0.02 is reached" in end for end in ends if end != "keep")
    assert not Reservation.objects.exists()


def test_a_cap_counts_earlier_calls_and_work_resumes_when_it_is_raised(project, server):
    model = server.model(price=PRICE, max_tokens=100)
    ask(project, model)
    set_cap(project, worst_usd(Request(model, question())) + 0.001)
    with pytest.raises(CannotCall, match=r"\$0.002 is spent"):
        ask(project, model, "b")
    set_cap(project, 1)
    ask(project, model, "b")
    assert server.count == 2


def test_a_cap_refuses_an_unpriced_model_and_admits_a_free_one(project, server):
    set_cap(project, 0)
    with pytest.raises(CannotCall, match="judge has no price"):
        ask(project, server.model())
    ask(project, server.model(price={"input": 0, "output": 0}))
    set_cap(project, None)
    ask(project, server.model(), "b")
    assert server.count == 2


@pytest.mark.parametrize("usd", [-1, float("nan"), float("inf")])
def test_a_cap_is_a_sum_of_money(usd):
    with pytest.raises(BadInput, match="0 or more"):
        set_cap(Project(), usd)


def test_what_a_crash_reserved_is_freed_once_its_call_must_have_ended(project, server):
    ledger, model = ProjectLedger(project.pk, "a"), server.model(timeout_s=100)
    set_cap(project, 1)
    assert ledger.reserve(model, 0.6)
    assert ledger.reserve(model, 0.6) is None
    left = Reservation.objects.get().expires_at - timezone.now()
    assert timedelta(seconds=200) < left < timedelta(seconds=261)
    Reservation.objects.update(expires_at=timezone.now() - timedelta(seconds=5))
    assert ledger.reserve(model, 0.6)


@pytest.mark.django_db(transaction=True)
def test_a_waiting_call_leaves_its_connection_to_other_calls(project, server):
    pool, everyone = ConnectionPool(1), Barrier(3)
    server.reply = lambda _: everyone.wait(timeout=20) * 0 or KEEP
    set_cap(project, 10)

    def work(scope):
        with pool.taken():
            ProjectCaller(ProjectLedger(project.pk, scope)).ask(
                server.model(price=PRICE), question()
            )

    with closing(pool), ThreadPoolExecutor(3) as threads:
        list(threads.map(work, "abc"))
    assert spent(project).calls == 3
