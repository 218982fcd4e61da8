"""The built-in evaluators that read measurements. They cost nothing, so they enter unasked."""

from evaluators.builtin.base import Evaluator
from evaluators.builtin.forest import Forest
from evaluators.builtin.rules import Rules

KINDS: dict[str, type[Evaluator]] = {"rules": Rules, "forest": Forest}
NAMED: dict[str, Evaluator] = {
    evaluator.name: evaluator
    for evaluator in (
        Rules(name="rules"),
        Forest(name="forest"),
        Forest(name="cautious-forest", confidence=0.85),
    )
}
