"""How a notice looks, and where it leads."""

from collections.abc import Iterable

from django import template
from django.urls import reverse

from accounts.models import Notice

register = template.Library()
ALARM, WARNING, NEWS = TONES = ("reject", "flag", "sure")
# Each kind's tone, and the route of the page that tells a customer more.
KINDS = {
    "certificate_void": (ALARM, "audits"),
    "recall": (ALARM, "alarm"),
    "seat_lost": (ALARM, "audits"),
    "side_off": (ALARM, "audits"),
    "contest_waiting": (WARNING, "contests"),
    "entrant_absent": (WARNING, "contests"),
    "held": (WARNING, "evaluators"),
    "lapsed": (WARNING, ""),
    "outdated": (WARNING, "evaluators"),
    "prompt_failed": (WARNING, "evaluators"),
    "replays_low": (WARNING, "audits"),
    "seat_silent": (WARNING, ""),
    "unlinked": (WARNING, ""),
    "contest_ended": (NEWS, "contests"),
    "panel_changed": (NEWS, "release"),
    "release_signed": (NEWS, "release-detail"),
    "round_possible": (NEWS, "contests"),
    "training_scored": (NEWS, ""),
}
# These routes also take the notice's key, which is the id of what it is about.
KEYED = ("alarm", "release-detail")


@register.filter
def tone(notice: Notice) -> str:
    return KINDS.get(notice.kind, (WARNING, ""))[0]


@register.filter
def gravest(notices: Iterable[Notice]) -> str:
    return min(map(tone, notices), key=TONES.index)


@register.filter
def pressing(notices: Iterable[Notice]) -> list[Notice]:
    return [notice for notice in notices if tone(notice) != NEWS]


@register.filter
def details_url(notice: Notice) -> str:
    """Empty for a builder, who may not see these pages."""
    _, route = KINDS.get(notice.kind, ("", ""))
    if notice.builder_id or not route:
        return ""
    return reverse(route, args=[notice.project.public_id, *[notice.key] * (route in KEYED)])
