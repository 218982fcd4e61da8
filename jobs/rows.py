"""Making a query's rows into what its queryset yields, by a plan that is worked out once."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Model, QuerySet
from django.db.models.base import ModelState
from django.db.models.query import FlatValuesListIterable, ModelIterable, ValuesIterable

Maker = Callable[[Sequence[Any]], Any]


def maker_for(rows: QuerySet[Any, Any], compiler: Any) -> Maker:
    """`compiler` is the one that has made the query's SQL."""
    if rows._iterable_class is ModelIterable:
        return _Objects(compiler.klass_info, compiler.select, compiler.annotation_col_map).make
    if rows._iterable_class is FlatValuesListIterable:
        return itemgetter(0)
    if rows._iterable_class is ValuesIterable:
        names = list(compiler.query.selected)
        return lambda row: dict(zip(names, row, strict=True))
    return tuple


class _Objects:
    """The objects of one model in a query, with those that `select_related` joins to them."""

    def __init__(self, info: dict[str, Any], select: list[Any], annotations: dict[str, int]):
        self._info, self._model = info, info["model"]
        places = {select[at][0].target.attname: at for at in info["select_fields"]}
        self._key = places[self._model._meta.pk.attname]
        self._places = list((places | annotations).items())
        self._related = [_Objects(one, select, {}) for one in info.get("related_klass_infos", ())]

    def make(self, row: Sequence[Any]) -> Model | None:
        if row[self._key] is None:
            return None
        # As unpickling does. `Model.__init__` would take most of a small query's time.
        made: Model = self._model.__new__(self._model)
        made.__dict__.update([(name, row[at]) for name, at in self._places])
        made._state = state = ModelState()
        state.adding, state.db = False, DEFAULT_DB_ALIAS
        # Unlike Django's, these get no reference back, which would leave them all to the collector.
        for related in self._related:
            related._info["local_setter"](made, related.make(row))
        return made
