from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from evaluators.models import Call, Spending
from jobs.actions import LONG_AGO
from jobs.heartbeats import beat
from jobs.models import Heartbeat, Job

TOKEN = "the-operators-own-token"
pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def token(settings):
    settings.KEEPSET_METRICS_TOKEN = TOKEN


def scrape(token=TOKEN):
    return Client().get("/metrics", headers={"Authorization": f"Bearer {token}"})


def read(name):
    """By the values of its labels, in the order of their names."""
    return {
        " ".join(value for _, value in sorted(sample.labels.items())): sample.value
        for family in text_string_to_metric_families(scrape().text)
        for sample in family.samples
        if sample.name == f"keepset_{name}"
    }


def test_metrics_are_for_whoever_has_the_operators_token(settings):
    assert scrape().status_code == 200
    assert [scrape("wrong").status_code for _ in range(21)] == [401] * 20 + [429]
    assert scrape().status_code == 200
    settings.KEEPSET_METRICS_TOKEN = ""
    assert scrape("").status_code == 404


def test_jobs_are_counted_by_queue_and_state_beside_the_workers_that_live():
    now, minute = timezone.now(), timedelta(minutes=1)
    for fields in (
        {"due_at": now - 5 * minute},
        {"due_at": LONG_AGO},
        {"due_at": now + minute, "holder": "a worker"},
        {"due_at": now + minute},
        {"due_at": None},
        {"due_at": None, "failures": 3},
    ):
        Job.objects.create(task="any", subject=1, project=1, queue="judge", **fields)
    beat("gone", {"decode": 4})
    Heartbeat.objects.update(at=now - minute)
    beat("one", {"judge": 2})
    beat("two", {"judge": 1, "decide": 1})

    owed = {labels: count for labels, count in read("jobs").items() if count}
    others = ["judge running", "judge scheduled", "judge held", "judge failed"]
    assert owed == {"judge due": 2, **dict.fromkeys(others, 1)}
    ages = read("oldest_due_job_seconds")
    assert (ages["decode"], 300 <= ages["judge"] < 360) == (0, True)
    assert read("worker_processes") == {"decode": 0, "judge": 3, "decide": 1}


def test_a_projects_work_is_counted_under_its_id_and_none_of_its_words(world):
    world.add("good", 2, label="keep,")
    world.add("unclear")
    world.run(no_round=True)
    project, ours = world.project, str(world.project.public_id)
    for error in ("", "", "rate_limited"):
        project.calls.create(model="a-secret-model", error=error, input_tokens=10, output_tokens=2)
    Call.objects.filter(pk=Call.objects.earliest("pk").pk).update(created_at=LONG_AGO)
    Spending.objects.update_or_create(project=project, defaults={"usd": 1.5, "cap_usd": 10})

    assert read("episodes") == {f"import {ours} keep": 2, f" {ours} pending": 1}
    assert read("decisions_total") == {"import keep": 2}
    assert read("expert_assignments") == {ours: 1}
    assert read("log_records") == {ours: project.records.count()}
    assert read("model_calls_total") == {ours: 3}
    assert read("model_tokens_total") == {f"input {ours}": 30, f"output {ours}": 6}
    assert (read("model_spend_usd_total"), read("model_spend_cap_usd")) == ({ours: 1.5}, {ours: 10})
    assert read("recent_model_calls") == {"answered": 1, "rate_limited": 1}
    assert not any(word in scrape().text for word in (project.name, "secret", "unclear"))


def test_requests_are_counted_by_route_and_never_by_what_a_caller_wrote(client):
    client.get("/login/")
    client.get("/join/a-secret/")
    client.generic("MADE-UP", "/made-up")
    client.get("/healthz")
    expected = {"GET login 200": 1, "GET join 410": 1, "OTHER none 405": 1}
    assert read("http_requests_total") == expected
    assert read("http_request_seconds_count") == {"login": 1, "join": 1, "none": 1}
    assert read("http_request_seconds_sum")["login"] > 0


def test_while_redis_is_away_a_server_is_ready_and_keeps_its_counts_for_later(client, redis):
    assert (client.get("/readyz").json()["away"], read("redis_up")) == ([], {"": 1})
    redis.crash()
    client.get("/login/")
    ready = client.get("/readyz")
    assert (ready.status_code, ready.json()["away"], read("redis_up")) == (200, ["redis"], {"": 0})
    assert read("http_requests_total") == {}
    redis.start()
    assert read("http_requests_total") == {"GET login 200": 1}
