import random
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest
from django.db import connection, transaction
from django.db.models import F, Q

from batches import stored_totals
from batches.counting import count_by_first
from batches.models import IntakeSummary, Total
from batches.stored_totals import CHANGE, CUTS, SUMMED, TOLD_APART, count, fold, rows_with
from batches.totals import differences
from operations.log_check.checking import check_project
from tests.web.summaries import add_batch

VALUES = {
    **dict.fromkeys(TOLD_APART, ("", "a", "|it's|%s|")),
    **dict.fromkeys(["duration_s", "lost_s"], (0, 0.1, 33.3)),
    **dict.fromkeys(["segments", "lost_segments"], (0, 1, 7)),
    "flags": (None, "", "|blur|"),
    "claimed": (None, True, False),
    "badness": (None, 0, 3.2, 3.9),
    "current": (True, True, False),
    "session": ("", random.Random(0).randbytes(5000).hex()),
}


def some_fields(draw, most):
    names = draw.sample(sorted(VALUES), draw.randint(1, most))
    return {name: draw.choice(VALUES[name]) for name in names}


def test_totals_equal_a_recount_whatever_is_written_and_whenever_it_is_folded(project, monkeypatch):
    monkeypatch.setattr(stored_totals, "FOLDED_AT_ONCE", 7)
    draw = random.Random(1)
    batches = [add_batch(project, [some_fields(draw, 9) for _ in range(8)]) for _ in range(2)]
    ids = list(project.summaries.values_list("pk", flat=True))
    for step, name in enumerate([*VALUES, "batch", "batch"]):
        for value in VALUES.get(name, batches):
            project.summaries.filter(pk__in=draw.sample(ids, 5)).update(**{name: value})
        with transaction.atomic():
            project.summaries.update(**some_fields(draw, 3))
            transaction.set_rollback(True)
        one = project.summaries.get(pk=(pk := draw.choice(ids)))
        one.delete()
        stored_totals._fold_oldest(project.pk)
        IntakeSummary.objects.create(pk=pk, project=project, batch=one.batch)
        if step % 3 == 0:
            fold(project.pk)
        if step % 2:
            assert differences(project) == []
    project.summaries.all().delete()
    stored_totals.sweep()
    assert not Total.objects.exists()


def test_counts_from_the_totals_equal_those_of_the_summaries(project):
    draw = random.Random(2)
    add_batch(project, [some_fields(draw, 15) for _ in range(40)])
    fold(project.pk)
    batch = add_batch(project, [some_fields(draw, 15) for _ in range(10)])
    rows = list(project.summaries.values_list("pk", "intake__episode"))
    simple = [
        *(Q(verdict="a"), Q(flags__contains="|blur|"), Q(badness__gte=3), Q(claimed=True)),
        *(Q(task__icontains="a"), Q(task="a", severity="a", proof="", tags__contains="it")),
        *(Q(rig="a"), Q(batch=batch), Q(name__contains="1"), Q(pk__in=[]), Q(current=True)),
        Q(pk__in=[pk for pk, _ in rows[::3]]),
        Q(intake__episode__in=[episode for _, episode in rows[::4]]),
    ]
    for _ in range(30):
        pairs = (draw.sample(simple, 2) for _ in range(2))
        where, first = (draw.choice([a, ~a, a | b, a & ~b]) for a, b in pairs)
        second, left = draw.choice(simple), project.summaries.filter(where, current=True)
        kinds = [first, ~first & second, ~first & ~second]
        counted = [left.filter(kind).count() for kind in kinds]
        assert count_by_first(project, where, [first, second]) == counted


def test_the_triggers_copy_every_column_that_is_added_up():
    triggers = import_module("batches.migrations.0017_total_triggers")
    assert {*triggers.KIND, *triggers.SUMMED} == {"project_id", "batch_id", *TOLD_APART, *SUMMED}


def test_alike_episodes_fold_into_one_row_a_cut_and_a_new_name_adds_none(project):
    add_batch(project, [{"badness": 3 + n / 100} for n in range(30)])
    fold(project.pk)
    project.summaries.update(name="other", verdict=F("verdict"))
    assert sorted(Total.objects.values_list("cut", "episodes")) == [(c, 30) for c in sorted(CUTS)]


def test_the_log_check_finds_wrong_totals_and_a_recount_mends_them(project):
    add_batch(project, [{"rig": "left"}, {"rig": "right"}])
    fold(project.pk)
    Total.objects.filter(rig="left").update(episodes=5)
    [fault] = [one for one in check_project(project).faults if one.name == "totals"]
    assert "have episodes 5, and a recount 1" in fault.message
    stored_totals.recount(project)
    assert differences(project) == []


@pytest.mark.django_db(transaction=True)
def test_writers_folders_and_recounts_can_all_work_at_once(project):
    if connection.vendor != "postgresql":
        pytest.skip("SQLite has one writer at a time")
    add_batch(project, [{}] * 12)
    ids = list(project.summaries.values_list("pk", flat=True))

    def work(worker):
        draw = random.Random(worker)
        for turn in range(15):
            with transaction.atomic():
                for pk in draw.sample(ids[worker::3], 3):
                    verdict = draw.choice(["keep", "reject"])
                    project.summaries.filter(pk=pk).update(verdict=verdict, lost_s=turn)
            stored_totals.recount(project) if turn == 5 * worker else fold(project.pk)
            assert count(rows_with(project)) == 12
        connection.close()

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(work, range(3)))
    assert differences(project) == []
    assert not Total.objects.filter(cut=CHANGE).exists()
