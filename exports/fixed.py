"""How one of Keepset's fixes made an episode from its original."""

from accounts.models import Project
from batches.facts import Facts
from batches.models import Repair
from batches.rework.fixes import FIXES, pieces_of
from episodes.models import Episode
from episodes.writers.pieces import Piece
from inputs.errors import BadInput


def made_from(episode: Episode) -> tuple[Episode, Piece] | None:
    """The original, and the piece of it that this episode is. None if no fix made it."""
    repairs = Repair.objects.filter(results=episode).select_related("intake__episode")
    repair = repairs.order_by("pk").first() if episode.original_id else None
    if repair is None or (original := repair.intake.episode).erasure_id:
        return None
    duration_s = Facts(repair.intake).assessment.duration_s or 0
    try:
        pieces = pieces_of(original.source, FIXES.validate_python(repair.fixes), duration_s)
    except BadInput:
        # The original is read otherwise today, and the fix no longer fits it.
        return None
    if len(pieces) == 1:
        return original, pieces[0]
    parts = {str(number): piece for number, piece in enumerate(pieces, 1)}
    piece = parts.get(episode.name.rpartition("-part")[2])
    return (original, piece) if piece else None


def only_as_clips(project: Project) -> list[int]:
    """The fixed episodes that cannot be cut again from their originals' HDF5 files."""
    from episodes.writers.hdf5 import can_write

    fixed = project.episodes.filter(made_by__isnull=False, replaced=False).defer("description")
    made = ((episode.pk, made_from(episode)) for episode in fixed.iterator())
    return [pk for pk, how in made if not (how and can_write(how[1]))]
