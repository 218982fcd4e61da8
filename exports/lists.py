"""The kept episodes as `lerobot-train --dataset.episodes` takes them, with nothing copied."""

import json
import shlex
from collections import Counter, defaultdict
from pathlib import Path

from django.conf import settings
from pydantic import BaseModel, Field

from batches.models import Intake, Proof
from batches.states import State
from episodes.store import store
from exports.selection import Selection
from exports.sources import ensure_as_judged, intakes_in, is_unproved, lerobot_place
from inputs.locations import Location, is_under, locate


class Listed(BaseModel):
    root: str
    episodes: list[int]
    undecided: list[int] = Field(description="Those of them that are still pending.")
    unproved: list[int] = Field(description="Those that a panel kept, and nothing proves.")
    proof: dict[str, list[int]] = Field(description="Those under a certificate, and a release.")
    arguments: str = Field(description="To add to `lerobot-train`, quoted for a shell.")


class EpisodeLists(BaseModel):
    datasets: list[Listed]
    notes: list[str] = Field(description="What a list cannot express.")


def episode_lists(selection: Selection) -> EpisodeLists:
    found: dict[Location, dict[int, str]] = defaultdict(dict)
    unlisted: Counter[str] = Counter()
    ours = (settings.KEEPSET_HOME.resolve(), store() / "fixed")
    for intake in intakes_in(selection):
        episode = intake.episode
        if episode.original_id and any(is_under(locate(episode.root), own) for own in ours):
            unlisted["Fixed episodes, which Keepset holds outside their originals' dataset"] += 1
            continue
        ensure_as_judged(episode)
        if place := lerobot_place(episode.source):
            found[place[0]][place[1]] = _basis(intake)
        else:
            unlisted["Episodes that are in no LeRobot dataset"] += 1
    return EpisodeLists(
        datasets=[_listed(root, bases) for root, bases in found.items()],
        notes=[
            f"{what}: {count:,}. No list can name them; export a dataset to get them."
            for what, count in unlisted.items()
        ]
        + [
            f"{root} is in a bucket. Download it, and give that folder as --dataset.root."
            for root in found
            if not isinstance(root, Path)
        ],
    )


def _basis(intake: Intake) -> str:
    """What its place on the list rests on. Empty for a person's word."""
    if intake.state != State.DECIDED:
        return "undecided"
    return "unproved" if is_unproved(intake) else intake.summary.proof


def _listed(root: Location, bases: dict[int, str]) -> Listed:
    indices, on = sorted(bases), defaultdict(list)
    for index in indices:
        on[bases[index]].append(index)
    compact = json.dumps(indices, separators=(",", ":"))
    return Listed(
        root=str(root),
        episodes=indices,
        undecided=on["undecided"],
        unproved=on["unproved"],
        proof={proof: on[proof] for proof in Proof.values},
        arguments=shlex.join([f"--dataset.root={root}", f"--dataset.episodes={compact}"]),
    )
