"""What an export takes from each selected episode's source."""

from collections.abc import Iterator
from dataclasses import replace

from batches.facts import Facts
from batches.models import Decision, Intake
from batches.overruled import agreeing_answers, overruled_answers
from episodes import formats
from episodes.digests import SourceChanged, ensure_unchanged
from episodes.formats.lerobot import is_lerobot
from episodes.formats.sources import Rows
from episodes.models import Episode
from episodes.writers.pieces import Piece
from exports.fixed import made_from
from exports.selection import Selection
from exports.subtasks import accepted_subtasks
from inputs.errors import Conflict
from inputs.locations import Location
from judgments.models import RULINGS
from rubrics.answers import Answer

UNDECIDED = "undecided"


def intakes_in(selection: Selection) -> Iterator[Intake]:
    intakes = Intake.objects.filter(pk__in=selection.summaries.values("pk"))
    intakes = intakes.select_related("episode__original", "decision__judgment", "decision__record")
    intakes = intakes.select_related("summary")
    intakes = intakes.defer("decision__record__envelope", "episode__original__description")
    return intakes.order_by("episode__root", "episode__name", "pk").iterator(500)


def ensure_as_judged(episode: Episode) -> None:
    try:
        ensure_unchanged(episode)
    except SourceChanged as error:
        raise Conflict(
            "source_changed",
            f"{episode.name} cannot be exported: {error} "
            "Put the file back, or submit the dataset again to have it judged as it is now.",
        ) from error


def lerobot_place(source: formats.Episode) -> tuple[Location, int] | None:
    """The LeRobot dataset that an episode lies in, and its index there."""
    folder = (source.root / source.name).parent
    for log in source.logs:
        if isinstance(log.source, Rows) and is_lerobot(folder):
            return folder, log.source.episode_index
    return None


def wrong_captions(intake: Intake) -> set[int]:
    if not intake.episode.description.get("captions"):
        return set()
    spans = (span for answer in _deciding_answers(intake) for span in answer.spans)
    return {span.caption for span in spans if not (span.scene and span.objects and span.action)}


def verdict_of(intake: Intake) -> str:
    return intake.decision.verdict if intake.decision else UNDECIDED


def is_unproved(intake: Intake) -> bool:
    return intake.summary.decided_by == Decision.By.PANEL and not intake.summary.proof


def piece_of(intake: Intake, wrong: set[int], format: str | None = None) -> Piece:
    source = intake.episode.source
    right = tuple(caption for n, caption in enumerate(source.captions) if n not in wrong)
    metadata = {
        "keepset_verdict": verdict_of(intake),
        "keepset_digest": intake.episode.digest,
        "keepset_decided_by": intake.decision.decided_by if intake.decision else "",
        "keepset_proof": intake.summary.proof,
    }
    if format == "hdf5" and (made := made_from(intake.episode)):
        # A fix is held as clips, which lack whatever Keepset does not read.
        ensure_as_judged(made[0])
        return replace(made[1], metadata=metadata)
    has_rows = any(isinstance(log.source, Rows) for log in source.logs)
    takes_subtasks = has_rows and not right and format in (None, "lerobot")
    subtasks = accepted_subtasks(intake) if takes_subtasks else ()
    return Piece(source, captions=right if wrong else None, subtasks=subtasks, metadata=metadata)


def _deciding_answers(intake: Intake) -> list[Answer]:
    decision = intake.decision
    if decision and decision.judgment:
        beneath = overruled_answers(intake) if decision.judgment.source in RULINGS else []
        return [decision.judgment.answer, *beneath]
    if decision is None or decision.decided_by != Decision.By.PANEL:
        return []
    return agreeing_answers(Facts(intake), decision.verdict)
