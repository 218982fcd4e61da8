from exports.models.exports import Export, Packed
from exports.models.webhooks import Delivery, Webhook, WebhookEvent

__all__ = ["Delivery", "Export", "Packed", "Webhook", "WebhookEvent"]
