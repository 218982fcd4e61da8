"""An expert at the workstation, by its HTTP routes."""

from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from jobs.models import Job
from judgments.actions import SEAL, seal
from judgments.models import Assignment, Judgment


def desk(client, project, **asked):
    return client.post(reverse("review-next", args=[project.public_id], query=asked)).json()


def leave(client, project, tab):
    client.post(reverse("review-leave", args=[project.public_id], query={"tab": tab}))


def lapse():
    """Let two minutes pass with no word from any page."""
    past = timezone.now() - timedelta(seconds=1)
    Assignment.objects.exclude(leased_until=None).update(leased_until=past)


def seal_now(assignment):
    """End the time in which its answer can be taken back, and return what is sealed."""
    Assignment.objects.filter(pk=assignment.pk, state="held").update(held_until=timezone.now())
    seal(assignment.pk)
    # Or else settling would wait until its job is due.
    Job.objects.filter(task=SEAL, subject=assignment.pk).delete()
    return Judgment.objects.get(assignment=assignment).answer


def take(client, project):
    """The next assignment, or None once the queue is empty."""
    hand = desk(client, project)["assignments"]
    return Assignment.objects.get(public_id=hand[0]["id"]) if hand else None


def post(client, assignment, action, **body):
    url = reverse(f"review-{action}", args=[assignment.public_id])
    return client.post(url, body, content_type="application/json")


def answer(client, assignment, verdict, *failures, submission=None, **more):
    said = {"verdict": verdict, "failures": failures, **more}
    named = {"submission": submission} if submission else {}
    return post(client, assignment, "answer", answer=said, seconds=12, **named)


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
