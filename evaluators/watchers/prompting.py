"""Prompts are Jinja files in `prompts/`. An evaluator's file may put its own in their place."""

import pickle
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from jinja2 import nodes

from checks.latest import cache_latest
from evaluators.calls.errors import CallFailed
from evaluators.watchers.facts import plain
from evaluators.watchers.sandbox.budget import Refused
from evaluators.watchers.sandbox.rendering import Rendering
from evaluators.watchers.sandbox.syntax import included, parse
from rubrics.schema import Rubric

FOLDER = Path(__file__).with_name("prompts")


class PromptFailed(CallFailed):
    """A prompt gave no text. It is the evaluator's own failure, as a useless reply is."""

    def __init__(self, detail: str) -> None:
        super().__init__("prompt_failed", detail)


def render(name: str, replaced: Mapping[str, str], **facts: Any) -> str:
    if replaced or name not in shipped():
        return _rendered(name, replaced, {fact: plain(value) for fact, value in facts.items()})
    read = _read_by(name)
    return _remembered(name, *((f, _pickled(value)) for f, value in facts.items() if f in read))


def _pickled(fact: Any) -> bytes:
    return _pickled_rubric(fact) if isinstance(fact, Rubric) else pickle.dumps(plain(fact))


@cache_latest
def _pickled_rubric(rubric: Rubric) -> bytes:
    return pickle.dumps(plain(rubric))


@lru_cache(maxsize=64)
def _remembered(name: str, *facts: tuple[str, bytes]) -> str:
    """Most prompts read only the rubric, and the rest are alike for the seats of a panel."""
    return _rendered(name, {}, {fact: pickle.loads(value) for fact, value in facts})


@cache
def _read_by(name: str) -> frozenset[str]:
    """Every name in a shipped prompt, and in those that it includes."""
    tree = parse(shipped()[name])
    inner = (_read_by(included(node)) for node in tree.find_all(nodes.Include))
    return frozenset(node.name for node in tree.find_all(nodes.Name)).union(*inner)


def _rendered(name: str, replaced: Mapping[str, str], scope: dict[str, Any]) -> str:
    def source(wanted: str) -> tuple[str, bool]:
        if wanted not in replaced and wanted not in shipped():
            raise Refused(f"there is no prompt {wanted[:50]!r} to include.")
        return (replaced[wanted], True) if wanted in replaced else (shipped()[wanted], False)

    rendering = Rendering(source)
    try:
        text = rendering.template(name, scope).strip()
    except Refused as refusal:
        line = refusal.line or rendering.line
        raise PromptFailed(f"{rendering.name}, line {line}: {str(refusal)[:300]}") from None
    # An escape in a template can make half of a character, which no request could carry.
    return text.encode(errors="replace").decode() if replaced else text


@cache
def shipped() -> dict[str, str]:
    return {file.name: file.read_text(encoding="utf-8") for file in FOLDER.glob("*.md")}
