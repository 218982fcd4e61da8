from uuid import UUID

from django.shortcuts import get_object_or_404
from django.urls import path
from pydantic import BaseModel, Field
from rest_framework.request import Request

from accounts.models import Project
from accounts.rest import Invalid, route
from batches.access import customers_project
from exports.models import WebhookMessage
from exports.webhooks import actions
from exports.webhooks.events import send
from inputs.errors import BadInput


class WebhookAddress(BaseModel):
    url: str


class Webhook(WebhookAddress):
    id: UUID


class NewWebhook(Webhook):
    secret: str = Field(description="Never shown again.")


class WebhookDelivery(BaseModel):
    id: UUID
    webhook: UUID
    event: UUID
    type: str
    state: str
    attempts: int
    outcome: str


class Webhooks(BaseModel):
    webhooks: list[Webhook]
    deliveries: list[WebhookDelivery]


@route("GET", tag="Webhooks")
def list_webhooks(request: Request, project_id: UUID) -> Webhooks:
    """A project's webhooks, and its last 50 deliveries."""
    return _listed(customers_project(request, project_id))


@route("POST", tag="Webhooks")
def add_webhook(request: Request, project_id: UUID, body: WebhookAddress) -> NewWebhook:
    """Send this project's events to an address that the operator allows."""
    try:
        made = actions.add_webhook(body.url, project=customers_project(request, project_id))
    except BadInput as error:
        raise Invalid([("url", str(error))]) from error
    return NewWebhook(id=made.public_id, url=made.url, secret=made.secret)


@route("POST", tag="Webhooks")
def test_webhook(request: Request, project_id: UUID, webhook_id: UUID) -> Webhooks:
    """Send it an event of type `test`."""
    project = customers_project(request, project_id)
    actions.send_test(get_object_or_404(project.webhooks, public_id=webhook_id))
    return _listed(project)


@route("POST", tag="Webhooks")
def remove_webhook(request: Request, project_id: UUID, webhook_id: UUID) -> Webhooks:
    """Remove it, with the deliveries that it is still owed."""
    project = customers_project(request, project_id)
    get_object_or_404(project.webhooks, public_id=webhook_id).delete()
    return _listed(project)


@route("POST", tag="Webhooks")
def redeliver(request: Request, project_id: UUID, delivery_id: UUID) -> Webhooks:
    """Send a delivery's event again, under the same id."""
    project = customers_project(request, project_id)
    message = get_object_or_404(WebhookMessage, webhook__project=project, public_id=delivery_id)
    send(message.event, message.webhook)
    return _listed(project)


def _listed(project: Project) -> Webhooks:
    return Webhooks(
        webhooks=[
            Webhook(id=one.public_id, url=one.url) for one in project.webhooks.order_by("pk")
        ],
        deliveries=[
            WebhookDelivery(
                id=one.public_id,
                webhook=one.webhook.public_id,
                event=one.event.public_id,
                type=one.event.type,
                state=one.state,
                attempts=one.attempts,
                outcome=one.outcome,
            )
            for one in actions.recent_messages(project)
        ],
    )


ROOT = "projects/<uuid:project_id>/webhooks"
urlpatterns = [
    path(ROOT, list_webhooks, name="api-webhooks"),
    path(ROOT + "/add", add_webhook, name="api-add-webhook"),
    path(ROOT + "/<uuid:webhook_id>/test", test_webhook, name="api-test-webhook"),
    path(ROOT + "/<uuid:webhook_id>/remove", remove_webhook, name="api-remove-webhook"),
    path(ROOT + "/deliveries/<uuid:delivery_id>/redeliver", redeliver, name="api-redeliver"),
]
