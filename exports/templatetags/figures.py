from collections.abc import Iterable

from django import template

from exports.certified import certified, exactly
from exports.wording import percent, with_titles
from rubrics.fields import titled

register = template.Library()
register.filter("bound", percent)
register.filter(titled)
register.filter(with_titles)
register.filter(exactly)
register.filter(certified)


@register.filter
def titles(names: Iterable[str]) -> str:
    """Reasons or tags, by their names."""
    return ", ".join(map(titled, names))


@register.filter
def share(value: float) -> str:
    """To a tenth of a point, or to two figures where that would round something to nothing."""
    return f"{value * 100:.2g}%" if value < 0.01 else f"{round(value * 100, 1):g}%"


@register.filter
def dollars(value: float) -> str:
    return f"${value:,.2f}" if value >= 0.1 or not value else f"${value:.4f}"


@register.filter
def along(value: float, end: float) -> str:
    """A place on an axis from 0 to `end`, as an SVG length."""
    return f"{min(1, value / end):.1%}"
