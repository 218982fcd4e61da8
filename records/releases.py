"""What the signer of a release and its verifier must agree on: its words, and its ranges."""

from collections.abc import Callable, Iterable

from pydantic import BaseModel, NonNegativeInt

from records.release_bound import Reading

RELEASED, STOPPED_EARLY = "released", "stopped_early"
WHOLE_DELIVERY = "The bound is on the whole delivery, and not on a part of it."


class Caveats(BaseModel):
    """How many episodes of a delivery the bound says less of than of the others."""

    ruled: NonNegativeInt
    unchecked: NonNegativeInt
    sighted: NonNegativeInt


def result_of(reading: Reading) -> str:
    return RELEASED if reading.passes else STOPPED_EARLY


def _first_wording(reading: Reading, caveats: Caveats) -> list[str]:
    ruled, unchecked, sighted = caveats.ruled, caveats.unchecked, caveats.sighted
    counts = {
        "Episodes that the customer ruled on, which the bounds do not count as wrong": ruled,
        "Decisions that experts could not check, which this release does not prove": unchecked,
        "Labels from people who could have seen the panel's verdict or advice": sighted,
    }
    return [*reading.statements(), *(f"{what}: {n:,}." for what, n in counts.items() if n)]


# A record names the wording that it was signed in, and must verify for ever. To change a
# sentence, add a wording and leave the earlier ones saying exactly what they say.
WORDINGS: dict[int, Callable[[Reading, Caveats], list[str]]] = {1: _first_wording}
WORDING = max(WORDINGS)


def about_amendments(episodes: int, alarms: int) -> list[str]:
    """What has happened to a release since it was signed."""
    counts = {"Its episodes recalled or decided again": episodes, "Alarms on its panels": alarms}
    return [f"{what} since: {count:,}." for what, count in counts.items() if count]


def ranges_of(indexes: Iterable[int]) -> list[list[int]]:
    """Numbers as ascending runs, each from its first to one past its last."""
    runs: list[list[int]] = []
    for index in sorted(indexes):
        if runs and runs[-1][1] == index:
            runs[-1][1] += 1
        else:
            runs.append([index, index + 1])
    return runs
