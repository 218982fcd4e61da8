"""A text model reads a verdict beside its own written evidence."""

from dataclasses import dataclass
from typing import Literal

from evaluators.calls.model import Model
from evaluators.calls.questions import Caller, Question, R, Reply, Sentences
from evaluators.watchers.prompting import render
from rubrics.answers import Answer
from rubrics.schema import Rubric


class Reading(Reply):
    why: Sentences
    points_to: Literal["keep", "rework", "reject", "unclear"]


@dataclass(frozen=True)
class Reader:
    model: Model
    rubric: Rubric
    prompts: dict[str, str]

    def question(self, answer: Answer) -> Question[Reading]:
        """Ask where the notes point. The verdict is left out, so the model cannot simply agree."""
        asked = render("read_back.md", self.prompts, rubric=self.rubric, notes=notes_in(answer))
        system = render("system.md", self.prompts, rubric=self.rubric)
        return Question("read_back", system, (asked,), Reading)

    def disagreement(self, answer: Answer, caller: Caller) -> Reading | None:
        """The reading, if it contradicts the verdict. Rework and Reject count as agreeing."""
        if answer.verdict == "abstain" or not notes_in(answer):
            return None
        reading = caller.ask(self.model, self.question(answer))
        agrees = (reading.points_to == "keep") == (answer.verdict == "keep")
        return None if agrees or reading.points_to == "unclear" else reading

    def contradiction(self, answer: Answer, caller: Caller) -> str | None:
        reading = self.disagreement(answer, caller)
        return f"the notes point to {reading.points_to}. {reading.why}" if reading else None

    def back(self, objection: str) -> str:
        return render("sent_back.md", self.prompts, objection=objection)


@dataclass(frozen=True)
class SendingBack:
    """Has each deciding question answered once more, in view of an objection."""

    caller: Caller
    objection: str

    def ask(self, model: Model, question: Question[R]) -> R:
        reply = self.caller.ask(model, question)
        if not question.decides:
            return reply
        return self.caller.ask(model, question.followed_by(reply, "sent_back", self.objection))


def notes_in(answer: Answer) -> list[str]:
    written = [answer.evidence, *(failure.note for failure in answer.failures)]
    return [note for note in dict.fromkeys(written) if note]
