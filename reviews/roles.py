from collections.abc import Sequence

from django.db import transaction

from accounts.actions import grant
from accounts.models import Project, Role, User
from accounts.removal import keep_only_roles
from inputs.errors import BadInput
from judgments.actions import release
from judgments.models import Assignment


@transaction.atomic
def set_roles(user: User, roles: Sequence[str], *, project: Project) -> None:
    """Give exactly these roles. With none, they leave the project, and what they judged stays."""
    project.lock()
    customers = project.memberships.filter(role=Role.CUSTOMER)
    if Role.CUSTOMER not in roles and not customers.exclude(user=user).exists():
        raise BadInput("A project keeps its last customer. Make someone else one first.")
    keep_only_roles(user, roles, project=project)
    grant(user, map(Role, roles), project=project)
    if Role.EXPERT not in roles:
        release(Assignment.objects.filter(rubric__project=project, judge=str(user.public_id)))
