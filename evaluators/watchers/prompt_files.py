"""A folder of someone's own prompts, checked before any is paid for."""

from pathlib import Path

from jinja2 import TemplateSyntaxError, meta

from evaluators.watchers.base import Watcher
from evaluators.watchers.prompting import FOLDER, environment
from inputs.errors import BadInput, suggestion
from inputs.text import read_text

LIMIT_MB = 1


def read_prompts(folder: Path, kind: type[Watcher]) -> dict[str, str]:
    """Those that differ from Keepset's own. A copy that nobody changed makes no new version."""
    if not folder.is_dir():
        raise BadInput(f"There is no folder of prompts {folder}.")
    names, replaced = kind.prompt_names(), {}
    for file in sorted(folder.glob("[!.]*.md")):
        if file.name not in names:
            raise BadInput(
                f"{file} replaces no prompt. These are used: {', '.join(names)}."
                + suggestion(file.name, names)
            )
        text = "\n".join(read_text(file, limit_mb=LIMIT_MB).splitlines()).strip()
        if text != shipped(file.name).strip():
            _check(text, file, kind)
            replaced[file.name] = text + "\n"
    return replaced


def shipped(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def _check(text: str, file: Path, kind: type[Watcher]) -> None:
    try:
        used = _variables(text)
    except TemplateSyntaxError as error:
        raise BadInput(f"{file}, line {error.lineno}: {error.message}") from error
    known = set().union(*(_variables(shipped(name)) for name in kind.prompt_names()))
    for name in sorted(used - known):
        raise BadInput(f"{file}: there is no variable {name!r}.{suggestion(name, known)}")


def _variables(text: str) -> set[str]:
    return meta.find_undeclared_variables(environment(()).parse(text))
