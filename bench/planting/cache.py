"""Work that is done once for each version of the code that does it, whoever asks at once."""

import ast
import hashlib
import importlib
import inspect
import shutil
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

from filelock import FileLock

OWN_PACKAGES = ("checks", "episodes", "planting")


def once(path: Path, make: Callable[[Path], object]) -> Path:
    """Have `make` fill a folder, which appears under this path only when it is complete."""
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        if not path.exists():
            draft = path.with_name(f".{path.name}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            make(draft)
            draft.rename(path)
    return path


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


@cache
def code_digest(*functions: Callable[..., object]) -> str:
    """Covers their modules and what those import from this project, but not comments or layout."""
    trees: dict[str, str] = {}
    pending = [function.__module__ for function in functions]
    while pending:
        name = pending.pop()
        if name not in trees and name.startswith(OWN_PACKAGES):
            tree = ast.parse(inspect.getsource(importlib.import_module(name)))
            trees[name] = ast.dump(tree)
            pending += _imports(tree)
    return digest(sorted(trees.items()))


def _imports(tree: ast.Module) -> Iterator[str]:
    """The module that defines each imported name, so that a re-export brings in nothing else."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(OWN_PACKAGES):
            for alias in node.names:
                match getattr(importlib.import_module(node.module), alias.name, None):
                    case ModuleType() as module:
                        yield module.__name__
                    case named if inspect.isclass(named) or inspect.isfunction(named):
                        yield named.__module__
                    case _:
                        yield node.module
