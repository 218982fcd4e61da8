"""Prometheus's metrics, read from the database. A project appears only as its id."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import product
from typing import Any

from django.db.models import Count, Min, OuterRef, Q, Subquery, Sum
from django.utils import timezone
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from accounts.models import Project
from accounts.shared import on_redis
from batches.models import Decision, IntakeSummary
from evaluators.models import Call, Spending
from jobs.actions import LONG_AGO
from jobs.heartbeats import live_processes
from jobs.models import Job, Queue
from judgments.models import Assignment, Source
from operations.serving import traffic
from records.models import Record

# Rows of labels, each ending in its value.
Rows = Iterable[tuple[Any, ...]]
RECENT, MOST_RECENT_CALLS = timedelta(minutes=5), 1000


class Everything(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _work()
        families = [*_outcomes(), *_models()]
        # Grouping by the key needs no join, but operators know a project by its public id.
        ids = dict(Project.objects.values_list("pk", "public_id"))
        for sample in (sample for family in families for sample in family.samples):
            if "project" in sample.labels:
                sample.labels["project"] = str(ids[int(sample.labels["project"])])
        yield from families
        yield from traffic.families()


def _work() -> Iterator[Metric]:
    now = timezone.now()
    states = {
        "due": Q(due_at__lte=now),
        "running": Q(due_at__gt=now) & ~Q(holder=""),
        "scheduled": Q(due_at__gt=now, holder=""),
        "held": Q(due_at=None, failures=0),
        "failed": Q(due_at=None, failures__gt=0),
    }
    rows = Job.objects.values("queue").annotate(
        # A job that was put first has lost its own time.
        oldest=Min("due_at", filter=Q(due_at__gt=LONG_AGO, due_at__lte=now)),
        **{state: Count("pk", filter=among) for state, among in states.items()},
    )
    found: dict[str, Any] = {queue: {} for queue in Queue.values} | {r["queue"]: r for r in rows}
    jobs = [(queue, state, found[queue].get(state, 0)) for queue, state in product(found, states)]
    yield _gauge("jobs", "Jobs that are owed.", "queue state", jobs)
    ages = [(q, (now - (row.get("oldest") or now)).total_seconds()) for q, row in found.items()]
    yield _gauge("oldest_due_job_seconds", "How long a job has been due.", "queue", ages)
    alive = live_processes()
    processes = [(queue, alive[queue]) for queue in Queue.values]
    yield _gauge("worker_processes", "Processes of live workers.", "queue", processes)
    is_up = bool(on_redis(lambda redis: redis.ping()))
    yield _gauge("redis_up", "Whether this process reaches Redis.", "", [(is_up,)])


def _outcomes() -> Iterator[Metric]:
    summaries = IntakeSummary.objects.filter(current=True).values_list(
        "project", "verdict", "decided_by"
    )
    episodes = summaries.annotate(Count("pk"))
    yield _gauge("episodes", "Current episodes.", "project verdict decided_by", episodes)
    first = Decision.objects.filter(restates=None)
    made = first.values_list("verdict", "decided_by").annotate(Count("pk"))
    yield _counter("decisions", "Decisions, superseded ones too.", "verdict decided_by", made)
    queued = Assignment.objects.filter(
        source=Source.EXPERT, state=Assignment.State.OPEN, episode__replaced=False
    )
    waiting = queued.values_list("episode__project").annotate(Count("pk"))
    yield _gauge("expert_assignments", "Assignments that wait for an expert.", "project", waiting)
    last = Record.objects.filter(project=OuterRef("pk")).order_by("-index").values("index")[:1]
    ends = Project.objects.values_list("pk", Subquery(last))
    sizes = [(project, 0 if index is None else index + 1) for project, index in ends]
    yield _gauge("log_records", "Records in a project's log.", "project", sizes)


def _models() -> Iterator[Metric]:
    totals = Call.objects.values_list("project").annotate(
        Count("project"), Sum("input_tokens"), Sum("output_tokens")
    )
    calls = [(project, count) for project, count, *_ in totals]
    yield _counter("model_calls", "Requests sent to models.", "project", calls)
    tokens = [
        (project, way, count)
        for project, _, *counts in totals
        for way, count in zip(("input", "output"), counts, strict=True)
    ]
    yield _counter("model_tokens", "Tokens that models counted.", "project direction", tokens)
    spent = Spending.objects.values_list("project", "usd")
    yield _counter("model_spend_usd", "The cost of calls that have a price.", "project", spent)
    caps = Spending.objects.exclude(cap_usd=None).values_list("project", "cap_usd")
    yield _gauge("model_spend_cap_usd", "A project's cap on that cost.", "project", caps)
    latest = Call.objects.order_by("-pk").values_list("error", "created_at")[:MOST_RECENT_CALLS]
    since = timezone.now() - RECENT
    outcomes = Counter(error or "answered" for error, at in latest if at > since)
    said = "The last five minutes' calls, up to the latest 1,000."
    yield _gauge("recent_model_calls", said, "outcome", outcomes.items())


def _gauge(name: str, meaning: str, labels: str, rows: Rows) -> Metric:
    return _filled(GaugeMetricFamily(f"keepset_{name}", meaning, labels=labels.split()), rows)


def _counter(name: str, meaning: str, labels: str, rows: Rows) -> Metric:
    return _filled(CounterMetricFamily(f"keepset_{name}", meaning, labels=labels.split()), rows)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, rows: Rows) -> Metric:
    for *labels, value in rows:
        family.add_metric([str(label) for label in labels], float(value))
    return family
