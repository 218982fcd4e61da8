"""A dataset's own outcome flags as labels, for a customer who asks for that."""

from collections.abc import Sequence
from pathlib import Path

from batches.claims import FIELDS, claim_in, claim_in_logs
from episodes import formats
from inputs.errors import BadInput
from inputs.tables import Row
from reviews.labels import OUTCOME_FLAGS, LabelFile

NAME = "the dataset's outcome flags"


def read_flags(episodes: Sequence[formats.Episode]) -> LabelFile:
    """A Keep for each success and a Reject for each failure. It reads the episodes' logs."""
    rows = {}
    for number, episode in enumerate(episodes, 1):
        claim = claim_in(episode.metadata)
        if (claim := claim_in_logs(episode) if claim is None else claim) is not None:
            cells = {"episode": episode.name, "verdict": "keep" if claim else "reject"}
            rows[episode.name] = [Row(Path(NAME), number, cells, unit="episode")]
    if not rows:
        raise BadInput(
            "No episode has an outcome flag to take as its label. Keepset looks for a field or "
            f"column named {', '.join(FIELDS)}."
        )
    successes = sum(row["verdict"] == "keep" for [row] in rows.values())
    remark = (
        f"Outcome flags taken as labels: {successes:,} successes as keep, and "
        f"{len(rows) - successes:,} failures as reject. Episodes with no flag: "
        f"{len(episodes) - len(rows):,}. A flag says nothing of the rubric's reasons, so these "
        "labels never certify a panel, and never replace what a person has said."
    )
    return LabelFile(NAME, OUTCOME_FLAGS, rows, [], {}, remarks=[remark])
