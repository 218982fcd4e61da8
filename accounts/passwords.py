"""Setting a password, and ending the other ways into an account."""

from django.db import transaction
from django.utils import timezone

from accounts.models import LoginLink, Pass, User


def end_links(user: User) -> None:
    """Delete the login links and reset links that open this account."""
    LoginLink.objects.filter(user=user).delete()
    Pass.objects.filter(resets=user).delete()


def revoke_tokens(user: User) -> None:
    user.tokens.filter(revoked_at=None).update(revoked_at=timezone.now())


@transaction.atomic
def change_password(user: User, password: str | None) -> None:
    """Set the password, or with None remove it. The account's sessions and links end."""
    # Django ends every session that began under another password.
    user.set_password(password)
    user.save(update_fields=["password"])
    end_links(user)


@transaction.atomic
def recover_account(user: User, password: str | None) -> None:
    """Replace a lost or stolen password, and end all that its holder could have made."""
    change_password(user, password)
    revoke_tokens(user)
    Pass.objects.filter(made_by=user).delete()
