"""Taking roles away, so that nothing which they gave returns with a later role."""

from collections.abc import Sequence

from django.db import transaction

from accounts.models import Project, Role, User
from accounts.passes import invitations_for
from accounts.passwords import end_links, revoke_tokens
from accounts.queries import tokens_of


@transaction.atomic
def keep_only_roles(user: User, roles: Sequence[str], *, project: Project) -> None:
    """Take away the person's other roles. With none left, they are out of the project."""
    project.memberships.filter(user=user).exclude(role__in=roles).delete()
    if Role.CUSTOMER not in roles:
        project.passes.filter(made_by=user).delete()
    if roles:
        return
    project.passes.filter(pk__in=[one.pk for one in invitations_for(user, project)]).delete()
    project.barred_tokens.add(*tokens_of(user))
    if not user.memberships.exists():
        revoke_tokens(user)
        end_links(user)
