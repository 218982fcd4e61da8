"""JSON in the canonical form of RFC 8785."""

from json.encoder import encode_basestring as quoted
from typing import Any

import rfc8785

CONSTANTS = {None: "null", True: "true", False: "false"}
EXACT_BELOW = 2**53


def canonical(value: Any) -> bytes:
    """What `rfc8785.dumps` gives. That is too slow on text, which is most of a record."""
    return _text(value).encode()


def _text(value: Any) -> str:
    if isinstance(value, str):
        return quoted(value)
    if isinstance(value, dict):
        keys = sorted(value) if "".join(value).isascii() else sorted(value, key=_code_units)
        return f"{{{','.join([f'{quoted(key)}:{_text(value[key])}' for key in keys])}}}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_text, value))}]"
    if value is None or isinstance(value, bool):
        return CONSTANTS[value]
    if type(value) is int and abs(value) < EXACT_BELOW:
        return str(value)
    return rfc8785.dumps(value).decode()


def _code_units(key: str) -> bytes:
    return key.encode("utf-16be")
