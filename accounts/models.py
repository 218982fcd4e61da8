import secrets
import uuid

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

# The organisation that owns the projects made on the command line.
LOCAL = "local"


def new_draw_key() -> str:
    return secrets.token_hex(32)


class User(AbstractUser):
    # The only name by which a person appears in records.
    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    # Not stored: the API token by which they make this request, if they use one.
    by_token: "Token | None" = None


class Organisation(models.Model):
    name = models.CharField(max_length=100, unique=True)


class Project(models.Model):
    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="projects")
    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    name = models.CharField(max_length=100)
    # Keys the hashes behind pools, review order and audits, so that no judge can predict them.
    draw_key = models.CharField(max_length=64, default=new_draw_key, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["organisation", "name"], name="one_project_per_name")
        ]

    def lock(self) -> None:
        """Make the project's other writers wait until this transaction ends."""
        Project.objects.select_for_update(no_key=True).only("pk").get(pk=self.pk)


class Role(models.TextChoices):
    CUSTOMER = "customer"
    EXPERT = "expert"
    BUILDER = "builder"


class Membership(models.Model):
    """One role of one person in one project. A person may hold several."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "user", "role"], name="one_membership")
        ]


class Token(models.Model):
    """An API token. Only its digest is stored."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True)
    # The projects that have removed its owner. It stays out of them even if its owner returns.
    barred_from = models.ManyToManyField(Project, related_name="barred_tokens")


class LoginLink(models.Model):
    """A link that logs its person in once. Only its digest is stored."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class Notice(models.Model):
    """Something that a project's customers, or one of its builders, must be told."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="notices")
    # Null for the customers.
    builder = models.ForeignKey(User, models.CASCADE, null=True, related_name="notices")
    kind = models.CharField(max_length=30)
    # Names the event, so that a sweep which finds it again tells nobody twice.
    key = models.CharField(max_length=200)
    text = models.TextField()
    dismissed = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "kind", "key"], name="told_once")]


class Pass(models.Model):
    """A customer's one-time link: an invitation, or a password reset. Only its digest is stored."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="passes")
    made_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    name = models.CharField(max_length=150)
    roles = models.JSONField(default=list)
    # Whose password it resets. Null for an invitation.
    resets = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()


class Ward(models.Model):
    """An account that a project's invitation made, and that its customers may look after."""

    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="wards")


class Installation(models.Model):
    """One row: what every web server of this database must agree on."""

    # Tells one secret key from another, and gives neither away.
    secret_key_mark = models.CharField(max_length=64)
