"""An expert at the workstation, by its HTTP routes."""

from django.urls import reverse

from judgments.models import Assignment


def desk(client, project):
    return client.post(reverse("review-next", args=[project.public_id])).json()


def take(client, project):
    """The next assignment, or None once the queue is empty."""
    hand = desk(client, project)["assignments"]
    return Assignment.objects.get(public_id=hand[0]["id"]) if hand else None


def post(client, assignment, action, **body):
    url = reverse(f"review-{action}", args=[assignment.public_id])
    return client.post(url, body, content_type="application/json")


def answer(client, assignment, verdict, *failures, **more):
    said = {"verdict": verdict, "failures": failures, **more}
    return post(client, assignment, "answer", answer=said, seconds=12)


def truth(client, assignment):
    """Reject an episode whose instruction begins with `bad`, and keep any other."""
    if assignment.episode.source.instruction.startswith("bad"):
        return answer(client, assignment, "reject", {"reason": "task_not_completed"})
    return answer(client, assignment, "keep")


def answer_truthfully(client, world, most=10_000):
    for _ in range(most):
        if not (assignment := take(client, world.project)):
            break
        assert truth(client, assignment).status_code == 200
    world.settle()
