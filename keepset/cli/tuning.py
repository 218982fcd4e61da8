"""The options by which `check` and `run` tune the checks."""

from collections.abc import Callable
from difflib import get_close_matches
from functools import wraps
from typing import Any, cast, get_args

import click
from pydantic import ValidationError

from rubrics.check_ids import CheckId
from rubrics.measuring import Tuning
from rubrics.thresholds import THRESHOLDS

PLACE = "CHECK[:STREAM]"


def tuning_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and passes what they say as `tuning`."""

    @click.option(
        "--silence",
        multiple=True,
        metavar=PLACE,
        callback=lambda _, __, given: [_tuning(place, level="silent") for place in given],
        help="Leave out a check's findings; repeat for more.",
    )
    @click.option(
        "--note",
        multiple=True,
        metavar=PLACE,
        callback=lambda _, __, given: [_tuning(place, level="note") for place in given],
        help="Make a check's flags notes.",
    )
    @click.option(
        "--threshold",
        multiple=True,
        metavar=f"{PLACE}=VALUE",
        callback=lambda _, __, given: [_threshold(text) for text in given],
        help="Set from where a check flags, such as idle=10.",
    )
    @wraps(command)
    def tuned(
        silence: list[Tuning], note: list[Tuning], threshold: list[Tuning], **options: Any
    ) -> None:
        command(tuning=[*threshold, *note, *silence], **options)

    return tuned


def _threshold(text: str) -> Tuning:
    place, equals, value = text.rpartition("=")
    if not equals:
        raise click.BadParameter(f"write it as {PLACE}=VALUE, such as idle=10.")
    return _tuning(place, threshold=value)


def _tuning(place: str, **said: str) -> Tuning:
    check, _, stream = (part.strip() for part in place.partition(":"))
    if check not in get_args(CheckId):
        near = get_close_matches(check, get_args(CheckId)) or get_args(CheckId)
        raise click.BadParameter(f"there is no check {check!r}. Did you mean {', '.join(near)}?")
    try:
        return Tuning.model_validate({"check": check, "stream": stream or None, **said})
    except ValidationError:
        threshold = THRESHOLDS.get(cast(CheckId, check))
        raise click.BadParameter(
            f"give {check} a number above 0: {threshold.means}."
            if threshold
            else f"{check} has no threshold. Use --note or --silence."
        ) from None
