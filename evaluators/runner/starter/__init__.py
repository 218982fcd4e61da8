"""The files that `keepset agent init` writes."""

from importlib.resources import files
from pathlib import Path

from inputs.errors import BadInput

FILES = ("evaluator.py", "evaluator.yaml")


def write(folder: Path) -> None:
    try:
        if taken := [name for name in FILES if (folder / name).exists()]:
            raise BadInput(f"{folder / taken[0]} exists already. Name another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for name in FILES:
            (folder / name).write_bytes((files(__name__) / name).read_bytes())
    except OSError as error:
        raise BadInput(f"Cannot write to {folder}: {error.strerror}.") from error
