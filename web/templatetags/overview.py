from collections.abc import Mapping
from typing import Any

from django import template
from django.urls import reverse
from django.utils.http import urlencode

from batches.submissions.queries import unfinished
from web.overview.scope import Scope
from web.overview.step import counted

register = template.Library()
register.simple_tag(unfinished, name="unfinished_submissions")


@register.simple_tag
def episodes_url(scope: Scope, given: Mapping[str, Any] | None = None, **more: Any) -> str:
    """The episodes behind a number."""
    filters: dict[str, Any] = {**scope.query.dict(), **(given or {}), **more}
    query = urlencode(filters)
    return f"{reverse('episodes', args=[scope.project.public_id])}?{query}"


@register.filter
def whole(number: float) -> str:
    return f"{number:,.0f}"


@register.filter
def so_many(number: float, noun: str) -> str:
    return counted(round(number), noun)


@register.filter
def lasting(seconds: float) -> str:
    for unit, size, least in (("days", 86_400, 3), ("h", 3600, 2), ("min", 60, 2)):
        if seconds >= least * size:
            return f"{seconds / size:,.1f}".removesuffix(".0") + f" {unit}"
    return f"{seconds:.0f} s"


@register.filter
def working(seconds: float) -> str:
    """People's time, which is never counted in days."""
    if seconds >= 3600:
        return f"{seconds / 3600:,.1f}".removesuffix(".0") + " h"
    return f"{seconds / 60:.0f} min" if seconds >= 60 else f"{seconds:.0f} s"


@register.filter
def times(count: float, each: float) -> float:
    return count * each


@register.filter
def over(part: float, total: float) -> float:
    return part / total if total else 0
