from reports.models.exports import Export
from reports.models.rubric import Rejudging
from reports.models.webhooks import Delivery, Webhook, WebhookEvent

__all__ = ["Delivery", "Export", "Rejudging", "Webhook", "WebhookEvent"]
