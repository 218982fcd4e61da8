"""Left and right, told from a name."""

import re

from episodes.formats.episode import Side

WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
SIDES: dict[str, Side] = {"left": "left", "l": "left", "right": "right", "r": "right"}


def side_in(name: str) -> Side | None:
    sides = {SIDES[word] for word in map(str.lower, WORD.findall(name)) if word in SIDES}
    return sides.pop() if len(sides) == 1 else None
