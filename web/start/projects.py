"""Making a project in the browser."""

from typing import Any

from django import forms
from django.contrib.auth import update_session_auth_hash
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts.actions import OWNER, grant
from accounts.forms import new_password_form
from accounts.models import LOCAL, Organisation, Project, Role, User, Ward
from accounts.passes import end_wardship
from accounts.queries import user_of
from inputs.errors import BadInput
from rubrics import files
from rubrics.actions import publish
from web.accounts import limited

# It has one critical class. One that never occurs would send a whole release to experts.
FIRST = "default"


class ProjectForm(forms.Form):
    name = forms.CharField(max_length=100)
    task = forms.CharField(max_length=1000)
    template = forms.ChoiceField(choices=lambda: [(one, one) for one in files.template_names()])


@limited
def new_project(request: HttpRequest) -> HttpResponse:
    user, posted = user_of(request), request.POST if request.method == "POST" else None
    form = ProjectForm(posted, initial={"template": FIRST})
    password = new_password_form(request) if Ward.objects.filter(user=user).exists() else None
    if form.is_valid() and (password is None or password.is_valid()):
        chosen = password.cleaned_data["new_password1"] if password else None
        try:
            project = make_project(**form.cleaned_data, actor=user, password=chosen)
        except BadInput as error:
            form.add_error("name", str(error))
        else:
            if password:
                update_session_auth_hash(request, user)
            return redirect("add-dataset", project.public_id)
    context = {"form": form, "password": password, "templates": _templates()}
    return render(request, "web/start/project.html", context, status=400 if posted else 200)


@transaction.atomic
def make_project(
    name: str, task: str, template: str, *, actor: User, password: str | None
) -> Project:
    """Make a project. Names are each maker's own, so none reveals or draws in another's."""
    home = LOCAL if actor.username == OWNER else f"person {actor.public_id}"
    organisation, _ = Organisation.objects.get_or_create(name=home)
    project, is_new = organisation.projects.get_or_create(name=name)
    if not is_new:
        raise BadInput("You have made a project of this name already.")
    end_wardship(actor, joining=project, password=password)
    grant(actor, [Role.CUSTOMER, Role.EXPERT], project=project)
    rubric = files.load(template).model_copy(update={"task": task})
    publish(rubric, project=project, actor=actor, inferred=template == "default")
    return project


def _templates() -> list[dict[str, Any]]:
    """A template's first line is a comment that says what it is for."""
    paths = sorted(files.FOLDER.glob("*.yaml"), key=lambda path: (path.stem != FIRST, path.stem))
    return [
        {
            "name": path.stem,
            "label": path.stem.replace("-", " ").capitalize(),
            "purpose": path.read_text(encoding="utf-8").splitlines()[0].strip("# ").split(". ")[0],
        }
        for path in paths
    ]
