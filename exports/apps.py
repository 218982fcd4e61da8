from django.apps import AppConfig


class ExportsConfig(AppConfig):
    name = "exports"
    # Released migrations, and the tables in users' databases, carry this label.
    label = "reports"
