"""Dismissing a notice, and answering the one about a silent seat."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from accounts.models import Role
from accounts.queries import access_project, notices_for, user_of
from batches.models import Batch
from batches.queries import batches_of


@require_POST
def dismiss(request: HttpRequest, notice_id: int) -> HttpResponse:
    notices_for(user_of(request)).filter(pk=notice_id).update(dismissed=True)
    back = request.POST.get("next", "")
    is_ours = back.startswith("/") and url_has_allowed_host_and_scheme(back, None)
    return redirect(back if is_ours else "home")


@require_POST
def when_silent(request: HttpRequest, project_id: UUID, batch_id: UUID) -> HttpResponse:
    project = access_project(user_of(request), project_id, Role.CUSTOMER)
    batch = get_object_or_404(batches_of(project), public_id=batch_id)
    if (chosen := request.POST.get("choice", "")) in Batch.WhenSilent.values:
        Batch.objects.filter(pk=batch.pk).update(when_silent=chosen)
        label = Batch.WhenSilent(chosen).label
        messages.success(request, f"While a seat is silent on {batch.name}, Keepset will {label}.")
    else:
        messages.error(request, "Choose whether to hold the batch or send it to experts.")
    return redirect("project", project_id)
