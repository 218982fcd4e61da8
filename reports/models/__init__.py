from reports.models.exports import Export, Packed
from reports.models.rubric import Rejudging
from reports.models.webhooks import Delivery, Webhook, WebhookEvent

__all__ = ["Delivery", "Export", "Packed", "Rejudging", "Webhook", "WebhookEvent"]
