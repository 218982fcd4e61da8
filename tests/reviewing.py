"""An expert at the review page, by its HTTP routes."""

from django.urls import reverse

from judgments.models import Assignment


def take(client, project):
    """The next assignment, or None once the queue is empty."""
    response = client.get(reverse("queue", args=[project.public_id]))
    if response.status_code != 302:
        return None
    return Assignment.objects.get(public_id=response.url.split("/")[-2])


def answer(client, assignment, verdict, *failures):
    form = {"verdict": verdict, "form-TOTAL_FORMS": len(failures), "form-INITIAL_FORMS": 0}
    for number, failure in enumerate(failures):
        form.update({f"form-{number}-{field}": value for field, value in failure.items()})
    return client.post(reverse("review", args=[assignment.public_id]), form)


def answer_truthfully(client, world, most=10_000):
    """Work the queue: reject episodes whose instruction begins with `bad`, and keep the rest."""
    for _ in range(most):
        if not (assignment := take(client, world.project)):
            break
        if assignment.episode.source.instruction.startswith("bad"):
            answer(client, assignment, "reject", {"reason": "task_not_completed"})
        else:
            answer(client, assignment, "keep")
    world.settle()
