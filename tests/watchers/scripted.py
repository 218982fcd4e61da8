"""Real footage of numbered frames, and a caller whose models are one function."""

import json

from episodes.formats import open_dataset
from evaluators.builtin.base import Case
from evaluators.evidence.footage import Footage
from judgments.view import View
from tests.footage import FPS, scene, write_video


class Scripted:
    def __init__(self, reply):
        self.reply, self.asked = reply, []

    def ask(self, model, question):
        self.asked.append((model.name, question))
        return question.parse(json.dumps(self.reply(model.name, question)))

    def put_to(self, name):
        return [question for asked, question in self.asked if asked == name]


class Recording:
    def __init__(self, folder, seconds, first=0):
        write_video(folder / "data" / "take.mp4", scene(seconds * FPS, first=first))
        [self.source] = open_dataset(folder / "data").episodes
        self.folder, self.seconds = folder, seconds

    def case(self, rubric, caller, weights=None, **seen):
        plain = {"instruction": "Put the cup on the plate", "fields": {}, "summary": {}}
        plain |= {"findings": [], "unknown": [], "cameras": [{"number": 0, "name": "top"}]}
        view = View(duration_s=self.seconds, **plain | seen)
        footage = Footage(self.source, view, self.folder / "stills")
        return Case(view, footage, rubric, weights or {}, caller)


def text_of(question):
    return "\n".join(part for part in question.parts if isinstance(part, str))
