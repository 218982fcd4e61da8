"""A batch with advice on it, from an adviser that follows a script."""

from accounts.actions import ensure_user
from batches.advice import ADVISED
from evaluators.annotations import Annotation
from evaluators.models import Annotated
from judgments.actions import assign, fail, submit
from judgments.models import Source
from rubrics.answers import Answer
from tests.web.labelling import customer
from web.advice.access import Advised

MARKUP = "<img src=x onerror=alert(1)>"
PHASE = {"hand": "left", "action": "lift", "object": "cup", "effect": "advancing", "progress": 40}
GROUNDS = {"severity": "high", "reason": "task_not_completed"}
ANNOTATION = {
    "claims": [{"object": MARKUP, "seen": "no"}],
    "phases": [
        {**PHASE, "start_s": 0.0, "end_s": 0.3},
        {**PHASE, "start_s": 0.4, "end_s": 0.8, "action": f"</script>{MARKUP}", "effect": "wasted"},
    ],
    "changes": [{"time_s": 0.5, "object": "cup", "before": "upright", "after": "tipped"}],
    "events": [{"time_s": 0.2, "kind": "grasp", "hand": "left", "estimated": True}],
    "activities": [],
    "mistakes": [],
    "faults": [],
    "outcome": {
        "evidence": MARKUP,
        "result": "undone",
        "goal_s": 0.6,
        "failed_s": 0.7,
        "place": "tray",
        **GROUNDS,
    },
    "instruction": {"match": "part", "corrected": "Lift the cup", **GROUNDS},
}
FAILURE = {"reason": "task_not_completed", "start_s": 0.7, "place": "=tray", "note": MARKUP}
SAYS = {
    "good": {"verdict": "keep"},
    "bad": {"verdict": "reject", "failures": [FAILURE], "evidence": MARKUP},
}


def advised(world, says=SAYS, *, kind="annotator", annotation=ANNOTATION):
    """`says` gives an answer or an error for each instruction. Any other goes unanswered."""
    [batch] = world.batches
    version, _ = world.project.versions.get_or_create(
        digest="a" * 64,
        defaults={"name": "watcher", "kind": kind, "builder": ensure_user("boss")}
        | {"settings": {}, "weights": {}},
    )
    episodes = [intake.episode for intake in batch.intakes.select_related("episode")]
    asked = {"then": ADVISED, "subject": batch.pk, "judge": version.digest}
    for assignment in assign(episodes, rubric=batch.rubric, source=Source.EVALUATOR, **asked):
        said = says.get(assignment.episode.source.instruction)
        if isinstance(said, str):
            fail(assignment, said, cost_usd=0.25)
        elif said:
            judgment = submit(assignment, Answer(**said), judge=version.digest, cost_usd=0.25)
            if annotation and said["verdict"] == "reject":
                content = Annotation.model_validate(annotation).model_dump(mode="json")
                Annotated.objects.create(judgment=judgment, content=content)
    return Advised(batch, version)


def reader(world, advice):
    """A customer who has agreed to see it."""
    client = customer(world)
    assert client.post(advice.url, follow=True).status_code == 200
    return client


def page_of(world, advice, name):
    return f"{advice.url}episodes/{world.intake(name).episode.digest}/"
