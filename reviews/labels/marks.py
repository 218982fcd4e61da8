"""What annotation tools' exports have in common, and the label rows that it makes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from inputs.tables import Row
from reviews.labels.words import HEADING

# Cells that only an export's rows have: a video's path, and frames from 0 with the end excluded.
VIDEO = "video path"
START_FRAME, END_FRAME = "start frame", "end frame"


@dataclass
class Marks:
    """One person's work on one video."""

    # Its cells name the episode and the rater.
    about: Row
    # Each with the name of the question that it answers.
    verdicts: list[tuple[str, str]] = field(default_factory=list)
    failures: list[dict[str, str]] = field(default_factory=list)

    def rows(self) -> Iterator[Row]:
        """A row for each failure. Verdicts that differ get rows too, and are refused as usual."""
        if self.failures and not self.verdicts:
            raise self.about.error(
                f"{self.about['episode']} has marks but no verdict. Give it a choice or a tag such "
                "as keep or reject, or one that is named verdict."
            )
        for heading, word in dict.fromkeys(self.verdicts):
            for failure in self.failures or [{}]:
                yield self.about.with_cells({HEADING: heading, "verdict": word, **failure})


@dataclass(frozen=True)
class Contents:
    rows: Sequence[Row]
    ignored: Sequence[str] = ()
    # What was assumed or passed over, in sentences.
    remarks: Sequence[str] = ()


def about_unmarked(count: int) -> list[str]:
    return [f"Tasks that nobody has labelled, left out: {count:,}."] if count else []
