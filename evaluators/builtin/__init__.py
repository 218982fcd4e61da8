"""The evaluators that ship with Keepset, and how a command line names them."""

from pathlib import Path

from evaluators.builtin.base import Evaluator
from evaluators.builtin.forest import Forest
from evaluators.builtin.rules import Rules
from inputs.documents import Document
from inputs.errors import BadInput, suggestion

KINDS: dict[str, type[Evaluator]] = {"rules": Rules, "forest": Forest}
NAMED: dict[str, Evaluator] = {
    evaluator.name: evaluator
    for evaluator in (
        Rules(name="rules"),
        Forest(name="forest"),
        Forest(name="cautious-forest", confidence=0.85),
    )
}


def load(file_or_name: str) -> Evaluator:
    path = Path(file_or_name)
    if path.is_file():
        document = Document.read(path)
        kind = str(document.data.get("kind"))
        if kind not in KINDS:
            raise document.error(["kind"], f"should be one of {', '.join(KINDS)}.")
        return document.validate(KINDS[kind], {"name": path.stem, **document.data})
    if file_or_name not in NAMED:
        raise BadInput(
            f"There is no evaluator file {file_or_name}. "
            f"The built-in evaluators are {', '.join(NAMED)}.{suggestion(file_or_name, NAMED)}"
        )
    return NAMED[file_or_name]
