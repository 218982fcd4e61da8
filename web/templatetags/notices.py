"""How a notice looks, and where it leads."""

from django import template
from django.urls import reverse

from accounts.models import Notice

register = template.Library()
# The notices that audits give, by kind.
TONES = {
    "seat_lost": "reject",
    "certificate_void": "reject",
    "side_off": "reject",
    "recall": "reject",
    "lot_failed": "reject",
    "replays_low": "flag",
    "lot_released": "keep",
}


@register.filter
def tone(notice: Notice) -> str:
    return TONES.get(notice.kind, "")


@register.filter
def details_url(notice: Notice) -> str:
    """Empty for a builder, who may not see audits."""
    if notice.builder_id or notice.kind not in TONES:
        return ""
    if notice.kind == "recall":
        return reverse("alarm", args=[notice.project.public_id, notice.key])
    return reverse("audits", args=[notice.project.public_id])
