import secrets
from base64 import b64encode
from uuid import uuid4

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import Project
from exports.models import Webhook, WebhookMessage
from exports.webhooks.events import announce, record
from exports.webhooks.sending import allowed_target
from inputs.errors import Conflict

MOST = 10


@transaction.atomic
def add_webhook(url: str, *, project: Project) -> Webhook:
    allowed_target(url)
    project.lock()
    if project.webhooks.count() >= MOST:
        raise Conflict("too_many", f"A project has at most {MOST} webhooks. Remove one first.")
    # What has happened already is no news to this one.
    announce(project)
    secret = f"whsec_{b64encode(secrets.token_bytes(32)).decode()}"
    return project.webhooks.create(url=url, secret=secret)


def send_test(webhook: Webhook) -> None:
    record(webhook.project, f"test {uuid4()}", "test", {}, to=[webhook])


def recent_messages(project: Project) -> QuerySet[WebhookMessage]:
    ours = WebhookMessage.objects.filter(webhook__project=project)
    return ours.select_related("webhook", "event").order_by("-pk")[:50]
