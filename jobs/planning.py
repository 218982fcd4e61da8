"""Steering SQLite, which has no statistics here and takes any equality to pick out a few rows."""

from typing import Any, TypeVar

from django.db.models import Exists, Model, OuterRef, Q, QuerySet

M = TypeVar("M", bound=Model)


def unindexed(condition: Q) -> Q:
    """The same condition, in a form that is tested on rows that some other index has found."""
    return ~Q(~condition)


def among(rows: QuerySet[M], few: QuerySet[Any, Any]) -> QuerySet[M]:
    """Those of the rows that have one of a few ids, found by those ids."""
    return rows.model._default_manager.filter(Exists(rows.filter(pk=OuterRef("pk"))), pk__in=few)
