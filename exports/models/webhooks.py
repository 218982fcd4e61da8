import uuid

from django.db import models

from accounts.models import Project


class Webhook(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="webhooks")
    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    url = models.TextField()
    # Signing needs the secret itself, so no digest will do.
    secret = models.CharField(max_length=100)


class WebhookEvent(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="webhook_events")
    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    # Names what happened, so that a sweep which finds it again sends nothing.
    key = models.CharField(max_length=100)
    type = models.CharField(max_length=30)
    body = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="announced_once")]


class Delivery(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting"
        DELIVERED = "delivered"
        FAILED = "failed"

    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    event = models.ForeignKey(WebhookEvent, models.CASCADE, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    attempts = models.PositiveSmallIntegerField(default=0)
    outcome = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
