from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("reports", "0004_give_up_rejudging")]

    operations = [
        migrations.RenameModel("Delivery", "WebhookMessage"),
        migrations.AlterField(
            "WebhookMessage",
            "webhook",
            models.ForeignKey("reports.Webhook", models.CASCADE, related_name="messages"),
        ),
    ]
