"""A folder of someone's own prompts, checked before any is paid for."""

from pathlib import Path

from jinja2 import TemplateSyntaxError, meta, nodes
from pydantic import BaseModel

from evaluators.watchers.base import Watcher
from evaluators.watchers.prompting import FOLDER, environment
from inputs.errors import BadInput, suggestion
from inputs.text import read_text
from judgments.view import View
from rubrics.schema import Rubric

LIMIT_MB = 1
SHAPES: dict[str, type[BaseModel]] = {"rubric": Rubric, "view": View}
# What an editor may save a prompt as. Passing over it would send the shipped prompt unnoticed.
NEAR_SUFFIXES = (".md", ".txt", ".markdown", ".j2", ".jinja")


def read_prompts(folder: Path, kind: type[Watcher]) -> dict[str, str]:
    """The prompts that differ from Keepset's own. An unchanged copy makes no new version."""
    if not folder.is_dir():
        raise BadInput(f"There is no folder of prompts {folder}.")
    names, replaced = kind.prompt_names(), {}
    for file in sorted(folder.glob("[!.]*")):
        meant = f"{file.name.partition('.')[0].lower()}.md" in names
        if not (file.suffix == ".md" or (meant and file.suffix.lower() in NEAR_SUFFIXES)):
            continue
        if file.name not in names:
            raise BadInput(
                f"{file} replaces no prompt. These are used: {', '.join(names)}."
                + suggestion(file.name.lower(), names)
            )
        if not (text := _tidy(read_text(file, limit_mb=LIMIT_MB))):
            raise BadInput(
                f"{file} is empty. Delete it to use Keepset's own, or write {{# nothing #}} in it."
            )
        if text != _tidy(shipped(file.name)):
            _check(text, file, kind)
            replaced[file.name] = text + "\n"
    return replaced


def shipped(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def _tidy(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.splitlines()).strip()


def _check(text: str, file: Path, kind: type[Watcher]) -> None:
    try:
        used = _variables(text)
    except TemplateSyntaxError as error:
        raise BadInput(f"{file}, line {error.lineno}: {error.message}") from error
    known = set().union(*(_variables(shipped(name)) for name in kind.prompt_names()))
    for name in sorted(used - known):
        raise BadInput(f"{file}: there is no variable {name!r}.{suggestion(name, known)}")
    tree = environment(()).parse(text)
    for included in meta.find_referenced_templates(tree):
        if included is not None and included not in (names := kind.prompt_names()):
            hint = suggestion(included, names)
            raise BadInput(f"{file}: there is no prompt {included!r} to include.{hint}")
    for node in tree.find_all(nodes.Getattr):
        if isinstance(node.node, nodes.Name) and (owner := node.node.name) in used & set(SHAPES):
            fields = [*SHAPES[owner].model_fields, *dir(SHAPES[owner])]
            if node.attr not in fields:
                hint = suggestion(node.attr, fields)
                raise BadInput(f"{file}, line {node.lineno}: {owner} has no {node.attr!r}.{hint}")


def _variables(text: str) -> set[str]:
    return meta.find_undeclared_variables(environment(()).parse(text))
