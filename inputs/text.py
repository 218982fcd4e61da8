from unicodedata import category, normalize

import webencodings

from inputs.errors import BadInput
from inputs.locations import Location

MEGABYTE = 1024 * 1024


def read_text(path: Location, *, limit_mb: int) -> str:
    return decode(path, read_bytes(path, limit_mb=limit_mb))


def read_bytes(path: Location, *, limit_mb: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit_mb * MEGABYTE + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > limit_mb * MEGABYTE:
        raise BadInput(f"{path} is larger than the limit of {limit_mb} MB.")
    return data


def decode(path: Location, data: bytes) -> str:
    """UTF-8 or UTF-16. Legacy code pages cannot be told apart, so they are refused."""
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not UTF-8 text. Save it with the UTF-8 encoding.") from error
    if "\0" in text:
        raise BadInput(f"{path} is not plain text. Save it with the UTF-8 encoding.")
    return text


def name_key(name: str) -> str:
    """What a name's spellings share, whatever their case, spacing and Unicode form."""
    folded = normalize("NFKC", normalize("NFKC", name).casefold())
    return "".join(c for c in folded if not c.isspace() and category(c) != "Cf")


def printable(text: str) -> str:
    """Someone's text with its control characters spelled out, so that no terminal obeys them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
