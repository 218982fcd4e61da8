from datetime import timedelta
from http.client import HTTPException

from django.db import transaction
from django.utils import timezone

from accounts.models import Project
from exports.models import Webhook, WebhookMessage
from exports.webhooks.events import announce
from exports.webhooks.sending import post
from inputs.errors import BadInput
from jobs import connections
from jobs.actions import enqueue, task
from jobs.models import Queue
from jobs.sweeps import for_each

RETRY_AFTER_S = (5, 300, 1800, 7200, 18_000, 36_000, 50_400)


def sweep() -> None:
    for_each(Project.objects.filter(pk__in=Webhook.objects.values("project")), announce)


@task(Queue.JUDGE)
def deliver(message_id: int) -> None:
    waiting = WebhookMessage.objects.filter(pk=message_id, state=WebhookMessage.State.WAITING)
    if not (message := waiting.select_related("webhook", "event").first()):
        return
    hook, event, tried = message.webhook, message.event, message.attempts
    state = (
        WebhookMessage.State.WAITING if tried < len(RETRY_AFTER_S) else WebhookMessage.State.FAILED
    )
    try:
        with connections.waiting():
            status = post(hook.url, event.body, secret=hook.secret, message_id=str(event.public_id))
    except BadInput as refusal:
        state, outcome = WebhookMessage.State.FAILED, str(refusal)
    except (OSError, HTTPException) as error:
        # An error's text can quote the response.
        outcome = f"No answer ({type(error).__name__})"
    else:
        outcome = f"HTTP {status}"
        if 200 <= status < 300:
            state = WebhookMessage.State.DELIVERED
        elif status == 410:
            state = WebhookMessage.State.FAILED
    with transaction.atomic():
        first = waiting.filter(attempts=tried).update(
            state=state, outcome=outcome, attempts=tried + 1
        )
        if first and state == WebhookMessage.State.WAITING:
            again = timezone.now() + timedelta(seconds=RETRY_AFTER_S[tried])
            enqueue(deliver.name, [message_id], project=hook.project_id, at=again)
