"""What is usual among a set of episodes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Self

from pydantic import Field

from checks.habits import Habit
from checks.relative.usual import Usual
from episodes.formats.stored import Stored

FEWEST = 5
SAMPLE = 256


class Window(Stored):
    start_s: float
    end_s: float
    numbers: dict[str, float]


class Profile(Stored):
    """The little of an episode that comparisons need, so that a whole batch fits in memory."""

    task: str = ""
    numbers: dict[str, float] = {}
    summary: dict[str, float] = {}
    windows: list[Window] = Field(default=[], description="Smoothness, stretch by stretch")


class Reference(Stored):
    """A number is listed only where enough episodes have it to say what is usual."""

    overall: dict[str, Usual] = {}
    by_task: dict[str, dict[str, Usual]] = {}
    windows: dict[str, Usual] = {}
    sample: list[dict[str, float]] = Field(default=[], description="Evenly spaced summaries")
    habits: list[Habit] = []

    @classmethod
    def of(cls, profiles: Sequence[Profile], habits: Sequence[Habit] = ()) -> Self:
        tasks = defaultdict(list)
        for profile in profiles:
            tasks[profile.task].append(profile.numbers)
        windowed = [profile.windows for profile in profiles if profile.windows]
        enough = windowed if len(windowed) >= FEWEST else []
        summaries = [profile.summary for profile in profiles if profile.summary]
        return cls(
            habits=list(habits),
            sample=summaries[:: len(summaries) // SAMPLE + 1],
            overall=_usual(profile.numbers for profile in profiles),
            by_task={task: usual for task, rows in tasks.items() if (usual := _usual(rows))},
            windows=_usual(window.numbers for windows in enough for window in windows),
        )


def _usual(rows: Iterable[dict[str, float]]) -> dict[str, Usual]:
    columns = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            columns[name].append(value)
    return {name: Usual.of(values) for name, values in columns.items() if len(values) >= FEWEST}
