"""What a model says of a sound episode, to be changed where a test needs a fault."""

from evaluators.annotations import Annotation

HARMLESS = {"severity": "low", "reason": None}
PHASE = {"hand": "only", "action": "lift", "object": "cup", "effect": "advancing", "progress": 100}
SUCCESS = {
    "evidence": "The cup stands on the plate.",
    "result": "success",
    "goal_s": 0.5,
    "failed_s": None,
    "place": "",
    **HARMLESS,
}
FAILURE = SUCCESS | {
    "evidence": "The cup lies on the floor.",
    "result": "failure",
    "goal_s": None,
    "failed_s": 0.5,
    "place": "=left of the plate",
    "reason": "task_not_completed",
}
SPAN = {"start_s": 0.2, "end_s": 0.6}
MISTAKE = SPAN | {"what": "A missed grasp", "place": "the rim", "recovered_s": 0.8, **HARMLESS}
LISTS = {"changes": [], "events": [], "activities": [], "mistakes": [], "faults": []}


def passage(**changes):
    return {"phases": [SPAN | PHASE], **LISTS, "scene_at_end": "A cup.", **changes}


def conclusion(**changes):
    return {
        "claims": [{"object": "cup", "seen": "yes"}],
        "outcome": SUCCESS,
        "instruction": {"match": "same", "corrected": None, **HARMLESS},
        **changes,
    }


def annotation(**changes):
    return Annotation.model_validate({"phases": [], **LISTS, **conclusion(), **changes})


def by_instruction(request):
    """Right about the episodes of a World."""
    bad = 'instruction: "bad"' in request.text
    return {
        "Located": {"events": [{"time_s": 0.4, "kind": "grasp", "hand": "only"}]},
        "Need": {"why": "Big cups.", "fine_detail": False},
        "Passage": passage(),
        "Conclusion": conclusion(outcome=FAILURE if bad else SUCCESS),
        "Look": {
            "evidence": (FAILURE if bad else SUCCESS)["evidence"],
            "failures": [
                SPAN | {"reason": "task_not_completed", "severity": "high", "place": "rim"}
            ]
            * bad,
            "verdict": "reject" if bad else "keep",
        },
        "Reading": {
            "why": "It says so.",
            "points_to": "reject" if "floor" in request.text else "keep",
        },
    }[request.schema_name]
