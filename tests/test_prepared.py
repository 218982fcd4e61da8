from datetime import timedelta

import pytest
from django.db import IntegrityError, connection, transaction
from django.db.models import F
from django.forms import model_to_dict
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from checks.models import Measured
from episodes.models import Episode
from jobs.models import Job
from jobs.prepared import FEW, compiled, insert, prepared, update, upsert

NAMES = ["plain", "100%s", 'it\'s "$1" ?', "", "日本"]


def named(project_id, name):
    found = Episode.objects.filter(project=project_id, name=name, replaced=False)
    return found.select_related("project").defer("files").order_by("pk")


def episode(project, number, name):
    content = {"description": {"name": name, "none": None}, "files": [number]}
    return Episode(project=project, name=name, digest=str(number), **content)


def test_a_prepared_query_gives_what_django_does_in_one_query(project):
    Episode.objects.bulk_create(episode(project, n, name) for n, name in enumerate(NAMES * 2))
    fetch = prepared(named)
    for name in [*NAMES, "absent"]:
        with CaptureQueriesContext(connection) as made:
            found = [(one.pk, one.description, one.project.name) for one in fetch(project.pk, name)]
        assert len(made) == 1
        assert found == [(one.pk, one.description, "cups") for one in named(project.pk, name)]
    assert fetch(project.pk, "plain")[0].files == [0]
    assert fetch(project.pk + 1, "plain") == []


@pytest.mark.parametrize("once", [prepared, compiled])
@pytest.mark.parametrize("microsecond", [0, 500])
def test_a_time_is_compared_to_the_microsecond(db, once, microsecond):
    now, tick = timezone.now().replace(microsecond=microsecond), timedelta(microseconds=1)
    insert(*(Job(subject=n, project=1, due_at=now + n * tick) for n in (-1, 0, 1)))
    since = once(lambda at: Job.objects.filter(due_at__gte=at).values_list("subject", flat=True))
    assert (sorted(since(now)), since(now + tick)) == ([0, 1], [1])


@pytest.mark.parametrize("count", [0, 1, FEW, FEW + 1])
def test_inserted_rows_get_their_own_ids_and_read_back_the_same(project, count):
    rows = insert(*(episode(project, n, NAMES[n % len(NAMES)]) for n in range(count)))
    stored = Episode.objects.order_by("pk")
    assert len(stored) == count
    assert list(map(model_to_dict, rows)) == list(map(model_to_dict, stored))


def test_an_update_changes_only_its_fields_and_its_row(db):
    first, second = insert(*(Job(subject=n, project=1, due_at=None) for n in (1, 2)))
    first.subject, now = 9, timezone.now()
    assert update(first, due_at=now, error="50%")
    stored = Job.objects.order_by("pk").values_list("subject", "due_at", "error")
    assert list(stored) == [(1, now, "50%"), (2, None, "")]
    assert not update(Job(pk=second.pk + 1), error="")


def test_joined_objects_are_those_that_django_makes(project):
    measured, _ = insert(episode(project, 1, "measured"), episode(project, 2, "bare"))
    insert(Measured(episode=measured, measurements={"a": 1}, assessment=[]))

    def joined(project_id):
        found = Episode.objects.filter(project=project_id).annotate(twice=F("pk") * 2)
        return found.select_related("measured", "original").defer("measured__assessment")

    def held(row):
        cached = row._state.fields_cache
        related = {name: one and vars(one) | {"_state": None} for name, one in cached.items()}
        return vars(row) | {"_state": (row._state.adding, row._state.db, related)}

    found = sorted(prepared(joined)(project.pk), key=lambda one: one.pk)
    assert list(map(held, found)) == list(map(held, joined(project.pk).order_by("pk")))
    assert (found[0].measured.assessment, hasattr(found[1], "measured")) == ([], False)


@pytest.mark.parametrize("shape", ["values", "values_list"])
def test_values_come_in_the_order_that_they_were_asked_in(project, shape):
    insert(episode(project, 1, "100%"))

    def some(project_id):
        found = Episode.objects.filter(project=project_id, name__contains="%")
        found = found.annotate(twice=F("pk") * 2).order_by("digest").distinct()
        return getattr(found, shape)("twice", "replaced", "description")

    assert prepared(some)(project.pk) == list(some(project.pk)) != []


def test_an_upsert_changes_only_the_named_fields_of_the_row_that_is_there(project):
    [one] = insert(episode(project, 1, "plain"))
    for basis in ("first", "second"):
        row = Measured(episode=one, basis=basis, version=basis, measurements=[], assessment=[])
        upsert(row, unique="episode", changing=["basis"])
    assert list(Measured.objects.values_list("basis", "version")) == [("second", "first")]


def test_a_failed_write_that_is_caught_still_stops_its_transaction(project):
    with transaction.atomic():
        insert(episode(project, 1, "plain"))
        with pytest.raises(IntegrityError):
            insert(episode(project, 1, "again"))
    assert not Episode.objects.exists()
