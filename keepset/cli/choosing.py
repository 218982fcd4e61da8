"""Which project a command is about."""

from typing import TYPE_CHECKING

import click

from inputs.errors import BadInput

if TYPE_CHECKING:
    from accounts.models import Project

project_option = click.option("--project", "name", help="Needed if there are several.")


def chosen_project(name: str | None) -> "Project":
    """The one that is named, or else the only one."""
    from accounts.models import LOCAL, Project
    from accounts.queries import project_named

    if name is not None:
        return project_named(name)
    projects = list(Project.objects.filter(organisation__name=LOCAL).order_by("name"))
    if not projects:
        raise BadInput("There is no project yet. Start with `keepset run PATH`.")
    if len(projects) > 1:
        names = ", ".join(project.name for project in projects)
        raise BadInput(f"Choose a project with --project: {names}.")
    return projects[0]
