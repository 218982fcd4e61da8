"""The evidence, requests and answers of the built-in evaluators, on seeded episodes."""

import hashlib
import json
import re
from dataclasses import replace
from io import BytesIO
from unittest.mock import patch

import numpy as np
from PIL import Image

from evaluators.builtin.base import TrainingData
from evaluators.builtin.forest import Forest
from evaluators.builtin.rules import Rules
from evaluators.calls.caller import ModelCaller
from evaluators.calls.ledger import MemoryLedger
from evaluators.evidence.footage import Stretch
from evaluators.vision import loading
from evaluators.vision.evaluator import LocalVision
from evaluators.watchers.annotator.evaluator import Annotator
from evaluators.watchers.caption_audit import CaptionAudit
from evaluators.watchers.cross_check.evaluator import CrossCheck
from evaluators.watchers.single_look import SingleLook
from rubrics.answers import Answer, Failure
from rubrics.files import load
from tests.evidence import filming
from tests.footage import scene
from tests.model_server import ModelServer
from tests.vision import encoders
from tests.watchers import annotating, test_caption_audit, test_cross_check
from tests.watchers.scripted import Recording

RUBRIC = load("default")
FLAG = {"check": "camera_frozen", "level": "flag", "stream": "top", "message": "It froze."}
SEEN = {
    "good": {"instruction": "good"},
    "bad": {"instruction": "bad"},
    "flagged": {"instruction": "good", "findings": [FLAG | {"start_s": 1, "end_s": 2}]},
    "unchecked": {"instruction": "good", "unknown": ["camera_black"]},
}
KEEP = Answer(verdict="keep")
REJECT = Answer(verdict="reject", failures=[Failure(reason="task_not_completed")])


def evidence(folder):
    wrist = filming.camera(folder, "wrist", scene(first=100), mount="wrist", side="left")
    source = filming.episode(folder, filming.camera(folder), wrist, fps=10)
    footage = filming.footage(source, folder, events=[("grasp", 1.3)])
    pictures = {
        "sheet": [footage.sheet()],
        "timeline": footage.timeline(filming.WHOLE, "low"),
        "egocentric timeline": footage.as_egocentric(True).timeline(filming.WHOLE),
        "clip": footage.clip(Stretch(1, 2)),
        "one camera": footage.moments([0.55, 9], camera="wrist"),
    }
    described = {name: list(map(describe, shown)) for name, shown in pictures.items()}
    return described | {"cameras": footage.cameras()}


def describe(picture):
    """Its labels, and its brightness in a coarse grid, which a codec's version hardly moves."""
    image = Image.open(BytesIO(picture.jpeg)).convert("L")
    grid = np.asarray(image.resize((4, 3), Image.Resampling.BOX)) / 255
    return {
        "label": f"{picture.label} ({picture.detail})",
        "times_s": list(picture.times_s),
        "size": list(image.size),
        "brightness": grid.ravel().round(2).tolist(),
    }


def answer(evaluator, case):
    return evaluator.examine(case).answer.model_dump(mode="json", exclude_defaults=True)


def rules(folder):
    recording, limit = Recording(folder, 3), {"measure": "x", "reason": "poor_execution"}
    limited = Rules(name="limited", limits=[limit | {"at_least": 1, "at_most": 2}])
    plain = {
        name: answer(Rules(name="rules"), recording.case(RUBRIC, None, **seen))
        for name, seen in SEEN.items()
    }
    return plain | {
        f"x is {x}": answer(limited, recording.case(RUBRIC, None, summary={"x": x}))
        for x in (0.9, 1, 2, 2.1)
    }


def forest(folder):
    """Either measurement parts the gold, so that scikit-learn's draws cannot matter."""
    recording, evaluator = Recording(folder, 3), Forest(name="forest", trees=20)

    def case(x, weights=None):
        return recording.case(RUBRIC, None, weights, summary={"x": x, "y": -x})

    gold = [(case(x), KEEP if x < 50 else REJECT) for x in (*range(15), *range(85, 100))]
    weights = evaluator.learn(TrainingData(gold, None))
    return {f"x is {x}": answer(evaluator, case(x, weights)) for x in (5, 90, 500)}


def local_vision(folder):
    evaluator, blank = LocalVision(size_px=56), Recording(folder, 1).case(RUBRIC, None)

    def case(*colour):
        frames = np.full((3, 32, 32, 3), colour, np.uint8)
        source = filming.episode(folder, filming.camera(folder, frames=frames), fps=10)
        footage = filming.footage(source, folder, 0.3)
        return replace(blank, view=filming.view(source, 0.3), footage=footage)

    gold = [(case(20, level, 20), KEEP) for level in (160, 200, 240)]
    gold += [(case(level, 20, 20), REJECT) for level in (160, 200, 240)]
    cases = {"green": case(20, 190, 20), "red": case(190, 20, 20), "blue": case(20, 20, 200)}
    with patch.dict("os.environ", {loading.VARIABLE: encoders.write(folder)}):
        weights = evaluator.learn(TrainingData(gold, None))
        return {n: answer(evaluator, replace(one, weights=weights)) for n, one in cases.items()}


def asked(folder, make, reply, rubric=RUBRIC, **shown):
    """For each episode, the answer and the requests that a stand-in model received."""
    recording, found = Recording(folder, 3), {}
    for name, seen in SEEN.items():
        with ModelServer(reply) as server:
            models = server.model("ann"), server.model("bob", "anthropic"), server.model("cy")
            case = recording.case(rubric, ModelCaller(MemoryLedger()), **seen, **shown)
            said = answer(make(*models), case)
        found[name] = {"answer": said, "requests": sorted(map(summarise, server.requests))}
    return found


def summarise(request):
    """Its step, its pictures' sizes, and a digest of its body without the pictures' bytes."""
    body = re.sub(r"/9j/[\w+/=]+", "", json.dumps(request.body, sort_keys=True))
    sizes = [picture.size for picture in request.pictures]
    return [request.step, request.model, hashlib.sha256(f"{body}{sizes}".encode()).hexdigest()[:16]]


def single_look(folder):
    def make(ann, bob, _):
        return SingleLook(name="look", model=ann, read_back=bob)

    return asked(folder, make, annotating.by_instruction)


def annotator(folder):
    def make(_, bob, __):
        return Annotator(name="annotator", model=bob)

    return asked(folder, make, annotating.by_instruction)


def cross_check(folder):
    def make(ann, bob, cy):
        return CrossCheck(name="cross", pair=(ann, bob), arbiter=cy)

    def rule(model, question, text):
        falls_short = test_cross_check.GOAL in question and 'instruction: "bad"' in text
        return "yes" if falls_short and model != "bob" else "no"

    def reply(request):
        return test_cross_check.respond(rule, request.model, request.schema_name, request.text)

    return asked(folder, make, reply, events=test_cross_check.grasps(1, 2))


def caption_audit(folder):
    def make(*voters):
        return CaptionAudit(name="audit", voters=voters, when_clean="keep")

    def reply(request):
        wrong = "Shuts" in request.text and request.model != "bob"
        return test_caption_audit.vote(action="wrong" if wrong else "right")

    captions = [test_caption_audit.caption(0, 1), test_caption_audit.caption(1, 2, "Shuts it")]
    return asked(folder, make, reply, load("captions"), captions=captions)
