from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import Exists, OuterRef


def end_what_removals_left(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """No removal was recorded, so each project that a person is not in may have removed them."""
    memberships, passes, projects, tokens = (
        apps.get_model("accounts", name).objects.using(schema_editor.connection.alias)
        for name in ("Membership", "Pass", "Project", "Token")
    )
    for token in tokens.filter(revoked_at=None):
        theirs = memberships.filter(user=token.user_id).values("project")
        token.barred_from.add(*projects.exclude(pk__in=theirs).values_list("pk", flat=True))
    maker = memberships.filter(project=OuterRef("project"), user=OuterRef("made_by"))
    passes.exclude(Exists(maker.filter(role="customer"))).delete()


class Migration(migrations.Migration):
    dependencies = [("accounts", "0003_installation")]

    operations = [
        migrations.AddField(
            model_name="token",
            name="barred_from",
            field=models.ManyToManyField(related_name="barred_tokens", to="accounts.project"),
        ),
        migrations.RunPython(end_what_removals_left, migrations.RunPython.noop),
    ]
