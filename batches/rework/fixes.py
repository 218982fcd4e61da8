"""The simple fixes, and the pieces that they make of an episode. All times are the original's."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal, Self, TypeVar

from pydantic import Field, TypeAdapter, model_validator

from episodes.formats import Episode
from episodes.formats.episode import Caption
from episodes.writers.pieces import Piece, Span
from inputs.errors import BadInput
from rubrics.answers import TIME_SLACK_S, Text
from rubrics.fields import Part

MOST_FIXES = 100
SHORTEST_S = 0.3

T = TypeVar("T")
Seconds = Annotated[float, Field(ge=0, le=1e6)]


class Stretch(Part):
    start_s: Seconds = 0
    end_s: Seconds | None = None

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end_s is not None and self.end_s <= self.start_s:
            raise ValueError(f"it ends at {self.end_s:g} s, which is not after {self.start_s:g} s")
        return self

    def span(self, duration_s: float) -> Span:
        return self.start_s, min(self.end_s or duration_s, duration_s)

    @property
    def when(self) -> str:
        return f"{self.start_s:.2f} s to {f'{self.end_s:.2f} s' if self.end_s else 'the end'}"


class Trim(Stretch):
    """Keep only this stretch."""

    kind: Literal["trim"] = "trim"

    def __str__(self) -> str:
        return f"Keep {self.when}"


class Split(Stretch):
    """One episode ends at `start_s`, and the next begins there, or at `end_s`."""

    kind: Literal["split"] = "split"

    def __str__(self) -> str:
        return f"Split, dropping {self.when}" if self.end_s else f"Split at {self.start_s:.2f} s"


class Mask(Stretch):
    """Mark this stretch's frames as not to be trained on."""

    kind: Literal["mask"] = "mask"

    def __str__(self) -> str:
        return f"Mask {self.when}"


class Instruct(Part):
    kind: Literal["instruction"] = "instruction"
    text: Text = ""

    def __str__(self) -> str:
        return f"Instruction: {self.text}"


class Recaption(Part):
    kind: Literal["caption"] = "caption"
    caption: int = Field(ge=0, description="Its position among the episode's captions.")
    text: Text = Field("", description="Empty to remove the caption.")

    def __str__(self) -> str:
        number = self.caption + 1
        return f"Caption {number}: {self.text}" if self.text else f"Remove caption {number}"


class Swap(Part):
    kind: Literal["swap_cameras"] = "swap_cameras"
    camera: str
    other: str

    def __str__(self) -> str:
        return f"Swap {self.camera} and {self.other}"


class Shift(Part):
    kind: Literal["shift"] = "shift"
    camera: str = Field(description="By its name before any swap.")
    lag_s: float = Field(ge=-60, le=60, description="How far its picture runs behind the signals.")

    def __str__(self) -> str:
        way = "earlier" if self.lag_s > 0 else "later"
        return f"Show {self.camera} {abs(self.lag_s):.2f} s {way}"


class Pace(Part):
    kind: Literal["pace"] = "pace"
    speed: float = Field(ge=0.1, le=10, description="How many times too fast it plays.")

    def __str__(self) -> str:
        return f"Play at {1 / self.speed:.0%} of its pace"


Fix = Annotated[
    Trim | Split | Mask | Instruct | Recaption | Swap | Shift | Pace, Field(discriminator="kind")
]
FIXES = TypeAdapter(list[Fix])


def deletes(fix: Fix) -> bool:
    """Whether its result lacks some of the original's frames, rows or captions."""
    match fix:
        case Split():
            return fix.end_s is not None
        case Recaption():
            return not fix.text
    return isinstance(fix, Trim | Shift)


def pieces_of(source: Episode, fixes: Sequence[Fix], duration_s: float) -> list[Piece]:
    """Raises BadInput if the fixes do not fit the episode, or would leave it as it is."""
    if not 0 < len(fixes) <= MOST_FIXES:
        raise BadInput(f"Choose at least one fix, and at most {MOST_FIXES}.")
    for fix in fixes:
        if isinstance(fix, Stretch) and (
            fix.start_s >= duration_s or (fix.end_s or 0) > duration_s + TIME_SLACK_S
        ):
            raise BadInput(f"{fix}: the episode ends at {duration_s:.2f} s.")
    masks = sorted({fix.span(duration_s) for fix in fixes if isinstance(fix, Mask)})
    cameras = _cameras(source, fixes)
    lags_s = _lags(fixes, cameras)
    pieces = [
        Piece(
            source,
            span=None if (start, end) == (0, duration_s) else (start, end),
            masks=tuple((max(a, start), min(b, end)) for a, b in masks if a < end and start < b),
            instruction=_instruction(source, fixes),
            captions=_captions(source, fixes),
            cameras=cameras,
            lags_s=lags_s,
            speed=_only({fix.speed for fix in fixes if isinstance(fix, Pace)}, "pace") or 1,
        )
        for start, end in _spans(fixes, duration_s)
    ]
    if pieces == [Piece(source)]:
        raise BadInput("These fixes would change nothing.")
    for piece in pieces:
        start, end = covered(piece, duration_s)
        if end - start < SHORTEST_S - 1e-9:
            raise BadInput(f"These fixes would leave an episode of less than {SHORTEST_S:g} s.")
        if end - start - length_of(piece.masks) < 1e-9:
            raise BadInput("These fixes would mask every frame of an episode.")
    return pieces


def covered(piece: Piece, duration_s: float) -> Span:
    """The part of its span that every stream still covers, once lags are taken out."""
    start, end = piece.span or (0, duration_s)
    lags = [0, *piece.lags_s.values()]
    return max(start, -min(lags)), min(end, duration_s - max(lags))


def length_of(spans: Iterable[Span]) -> float:
    """The seconds that these spans cover, with their overlaps counted once."""
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total


def _spans(fixes: Sequence[Fix], duration_s: float) -> list[Span]:
    trims = [(0, duration_s), *(fix.span(duration_s) for fix in fixes if isinstance(fix, Trim))]
    start, end = max(a for a, _ in trims), min(b for _, b in trims)
    gaps = [(fix.start_s, fix.end_s or fix.start_s) for fix in fixes if isinstance(fix, Split)]
    spans = []
    for stop, resume in sorted([*gaps, (end, end)]):
        if start < min(stop, end):
            spans.append((start, min(stop, end)))
        start = max(start, resume)
    if not spans:
        raise BadInput("These fixes would leave nothing of the episode.")
    return spans


def _instruction(source: Episode, fixes: Sequence[Fix]) -> str | None:
    text = _only({fix.text for fix in fixes if isinstance(fix, Instruct)}, "instruction")
    if text == "":
        raise BadInput("Write the corrected instruction.")
    return None if text == source.instruction else text


def _captions(source: Episode, fixes: Sequence[Fix]) -> tuple[Caption, ...] | None:
    texts = {fix.caption: fix.text for fix in fixes if isinstance(fix, Recaption)}
    if max(texts, default=-1) >= len(source.captions):
        raise BadInput(f"The episode has no caption {max(texts) + 1}.")
    captions = [
        caption.model_copy(update={"text": texts.get(at, caption.text)})
        for at, caption in enumerate(source.captions)
        if texts.get(at) != ""
    ]
    return None if captions == source.captions else tuple(captions)


def _cameras(source: Episode, fixes: Sequence[Fix]) -> dict[str, str]:
    shows = {camera.name: camera.name for camera in source.cameras}
    named = [fix.camera for fix in fixes if isinstance(fix, Swap | Shift)]
    for name in named + [fix.other for fix in fixes if isinstance(fix, Swap)]:
        if name not in shows:
            raise BadInput(f"The episode has no camera {name!r}. It has: {', '.join(shows)}.")
    pairs = (sorted((fix.camera, fix.other)) for fix in fixes if isinstance(fix, Swap))
    for one, other in dict.fromkeys(map(tuple, pairs)):
        if one == other:
            raise BadInput("Choose two different cameras to swap.")
        shows[one], shows[other] = shows[other], shows[one]
    return {name: shown for name, shown in shows.items() if name != shown}


def _lags(fixes: Sequence[Fix], cameras: dict[str, str]) -> dict[str, float]:
    """A lag goes with the pictures, to whichever name they get."""
    shifts = [fix for fix in fixes if isinstance(fix, Shift)]
    renamed = {shown: name for name, shown in cameras.items()}
    return {
        renamed.get(fix.camera, fix.camera): lag_s
        for fix in shifts
        if (lag_s := _only({s.lag_s for s in shifts if s.camera == fix.camera}, "lag a camera"))
    }


def _only(values: set[T], what: str) -> T | None:
    if len(values) > 1:
        raise BadInput(f"Choose one {what}.")
    return next(iter(values), None)
