from dataclasses import dataclass, field
from uuid import UUID

from django.template.defaultfilters import pluralize


@dataclass(frozen=True)
class Step:
    """One sentence and one button. The route takes the project's id, and then any subject."""

    sentence: str
    button: str
    route: str
    subject: UUID | None = None
    # If not None, the button posts these.
    fields: dict[str, object] | None = None
    notes: list[str] = field(default_factory=list)


def counted(count: int, noun: str = "episode") -> str:
    return f"{count:,} {noun}{pluralize(count)}"


def review(sentence: str, *notes: str, is_expert: bool) -> Step:
    button, route = ("Review", "queue") if is_expert else ("See your experts", "gold")
    return Step(sentence, button, route, notes=list(notes))
