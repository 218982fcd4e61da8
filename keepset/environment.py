"""Reading the operator's variables. A wrong one is named, with what it should be."""

import math
import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from inputs.errors import BadInput

SHORTEST_TOKEN = 20


def load_secrets() -> None:
    """Each file in KEEPSET_SECRETS that is named like a variable fills it, unless it is set."""
    if not (folder := os.environ.get("KEEPSET_SECRETS")):
        return
    try:
        for file in Path(folder).iterdir():
            if re.fullmatch("[A-Z][A-Z0-9_]*", file.name) and not os.environ.get(file.name):
                os.environ[file.name] = file.read_text().strip()
    except OSError as error:
        said = f"Cannot read {error.filename}, for KEEPSET_SECRETS: {error.strerror}."
        raise BadInput(said) from error
    except ValueError as error:
        raise BadInput(f"{file}, in KEEPSET_SECRETS, is not text.") from error


def number(name: str, default: float, *, least: float = 0) -> float:
    given = os.environ.get(name) or default
    try:
        if least <= float(given) < math.inf:
            return float(given)
    except ValueError:
        pass
    raise BadInput(f"{name} is {given!r}, not a number of {least:g} or more.")


def whole(name: str, default: int, *, least: int = 0) -> int:
    if not (found := number(name, default, least=least)).is_integer():
        raise BadInput(f"{name} is {found}, not a whole number.")
    return int(found)


def choice(name: str, default: str, among: Sequence[str]) -> str:
    if (given := (os.environ.get(name) or default).lower()) not in among:
        raise BadInput(f"{name} is {given!r}, not one of {', '.join(among)}.")
    return given


def token(name: str) -> str:
    if 0 < len(given := os.environ.get(name, "").strip()) < SHORTEST_TOKEN:
        raise BadInput(f"{name} is too short. Give at least {SHORTEST_TOKEN} random characters.")
    return given


def hub_names(name: str) -> list[str]:
    names = os.environ.get(name, "").replace(",", " ").split()
    for one in names:
        if not re.fullmatch(r"\*|[\w.-]+(/[\w.-]+)?", one):
            raise BadInput(f"{name} has {one!r}, which is not an owner, owner/name or *.")
    return names


def public_url() -> SplitResult:
    """As browsers write it in `Origin`. Every part is empty if there is none."""
    given = os.environ.get("KEEPSET_PUBLIC_URL", "").strip().lower().removesuffix("/")
    parts = re.fullmatch(r"(https?)://([a-z0-9.-]+|\[[0-9a-f]*:[0-9a-f:]+\])(:\d{1,5})?", given)
    if given and not parts:
        raise BadInput(
            "KEEPSET_PUBLIC_URL must be a scheme, a host and perhaps a port, with no path, "
            "like https://keepset.example.com."
        )
    try:
        return urlsplit(given.removesuffix(":443" if given.startswith("https") else ":80"))
    except ValueError as error:
        raise BadInput(f"KEEPSET_PUBLIC_URL is no address: {error}.") from error
