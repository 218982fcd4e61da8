from contextlib import suppress
from uuid import UUID

from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from accounts.models import LOCAL, Notice, Project, Role, Token, User
from inputs.errors import BadInput


def user_of(request: HttpRequest) -> User:
    """Who is asking, in a view that is only reached after login."""
    assert isinstance(request.user, User)
    return request.user


def projects_of(user: User, *roles: Role) -> QuerySet[Project]:
    """The projects in which this person holds one of the roles; any role if none is named.

    Those from which the request's token is barred are left out.
    """
    held = user.memberships.filter(role__in=roles or Role.values)
    if user.by_token:
        held = held.exclude(project__in=user.by_token.barred_from.all())
    return Project.objects.filter(pk__in=held.values("project")).order_by("name")


def access_project(user: User, public_id: UUID, *roles: Role) -> Project:
    """The project, or a 404 that is the same whether it is someone else's or does not exist."""
    return get_object_or_404(projects_of(user, *roles), public_id=public_id)


def project_named(name: str) -> Project:
    """Finds any project by name or id, for the command line, whose user has the database."""
    projects = Project.objects.filter(organisation__name=LOCAL)
    if project := projects.filter(name=name).first():
        return project
    # A project that someone else made in the browser goes by its id, since names may repeat.
    with suppress(ValueError, Project.DoesNotExist):
        return Project.objects.get(public_id=UUID(name))
    known = ", ".join(projects.order_by("name").values_list("name", flat=True)) or "none"
    raise BadInput(f"There is no project named {name!r}. The projects are: {known}.")


def roles_in(project: Project, user: User) -> list[str]:
    return sorted(project.memberships.filter(user=user).values_list("role", flat=True))


def tokens_of(user: User) -> QuerySet[Token]:
    return user.tokens.filter(revoked_at=None).order_by("created_at")


def access_token(user: User, public_id: UUID) -> Token:
    return get_object_or_404(tokens_of(user), public_id=public_id)


def notices_for(user: User) -> QuerySet[Notice]:
    as_customer = Q(builder=None, project__in=projects_of(user, Role.CUSTOMER))
    as_builder = Q(builder=user, project__in=projects_of(user))
    return Notice.objects.filter(as_customer | as_builder, dismissed=False).order_by("-pk")
