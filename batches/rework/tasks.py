import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db import DatabaseError, transaction
from django.utils import timezone
from filelock import FileLock

from accounts.models import Project
from batches.actions import submit_batch
from batches.facts import Facts
from batches.models import Repair
from batches.rework.actions import may_be_kept
from batches.rework.fixes import FIXES, pieces_of
from batches.rework.making import make
from batches.rework.queries import proposals_for
from episodes import formats
from episodes.actions import import_episodes
from episodes.digests import SourceChanged, ensure_unchanged
from episodes.store import store
from inputs.buckets import Unavailable
from inputs.disk import is_disk_full
from inputs.errors import BadInput
from inputs.locations import Location
from jobs.actions import enqueue, task
from jobs.models import Queue
from rubrics.queries import rubric_in_use

# Once this many are written, they do not wait for the rest.
LARGEST_BATCH = 1000
logger = logging.getLogger(__name__)


def _fail(repair_id: int, cause: str) -> None:
    """Left waiting, a fix whose job has stopped would keep all the others from their batch."""
    for repair in Repair.objects.filter(pk=repair_id, state=Repair.State.CONFIRMED):
        repair.state, repair.error = Repair.State.FAILED, f"Writing it failed. {cause}"
        repair.save(update_fields=["state", "error"])
        enqueue(gather.name, [repair.project_id], project=repair.project_id)


@task(Queue.DECODE, give_up=_fail)
def apply(repair_id: int) -> None:
    """Write the fixes that were chosen, or else the proposals that delete nothing."""
    _apply(repair_id, deleting=False)


@task(Queue.DECODE, give_up=_fail)
def apply_deleting(repair_id: int) -> None:
    """As `apply`, for a person who has ticked the proposals that delete too."""
    _apply(repair_id, deleting=True)


def _apply(repair_id: int, *, deleting: bool) -> None:
    waiting = Repair.objects.filter(pk=repair_id, state=Repair.State.CONFIRMED)
    if not (repair := waiting.first()):
        return
    made, error = [], ""
    try:
        made = _write(repair, deleting=deleting)
    except (BadInput, SourceChanged, formats.Unreadable, OSError) as fault:
        if is_disk_full(fault):
            raise
        error = str(fault)
    except (DatabaseError, Unavailable):
        raise
    except Exception as fault:
        # Left in the queue, it would keep all the other fixes from their batch.
        logger.exception("Fix %s failed", repair.public_id)
        error = f"Writing it failed. {type(fault).__name__}: {fault}"
    with transaction.atomic():
        repair.project.lock()
        if error:
            waiting.update(state=Repair.State.FAILED, error=error)
        elif not made:
            waiting.delete()
        elif waiting.update(state=Repair.State.WRITTEN):
            repair.results.set(import_episodes(made, project=repair.project))
        enqueue(gather.name, [repair.project_id], project=repair.project_id)


@task(Queue.DECIDE)
@transaction.atomic
def gather(project_id: int) -> None:
    """Submit what is written as one batch, when the last fix is done."""
    project = Project.objects.get(pk=project_id)
    project.lock()
    written = project.repairs.filter(state=Repair.State.WRITTEN)
    more = project.repairs.filter(state=Repair.State.CONFIRMED).exists()
    if written.count() < (LARGEST_BATCH if more else 1):
        return
    rubric = rubric_in_use(project)
    assert rubric is not None
    submit_batch(
        list(project.episodes.filter(made_by__in=written).order_by("pk")),
        name=f"Fixes, {timezone.now():%Y-%m-%d %H:%M}",
        rubric=rubric,
        actor=written.latest("pk").confirmed_by,
    )
    written.update(state=Repair.State.SUBMITTED)


def _write(repair: Repair, *, deleting: bool = False) -> list[formats.Episode]:
    facts, episode = Facts(repair.intake), repair.intake.episode
    if may_be_kept(repair.intake):
        raise BadInput("Its verdict has changed since the fix was confirmed.")
    if not repair.fixes:
        proposed = [
            one.fix for one in proposals_for(facts) if (one.likely if deleting else one.ticked)
        ]
        if not proposed:
            return []
        repair.fixes = FIXES.dump_python(proposed, mode="json")
        repair.save(update_fields=["fixes"])
    fixes = FIXES.validate_python(repair.fixes)
    pieces = pieces_of(episode.source, fixes, facts.assessment.duration_s or 0)
    earlier = repair.project.repairs.filter(intake__episode__name=episode.name, pk__lt=repair.pk)
    name = f"{episode.name}-fix{earlier.count() + 1}"
    with _own_folder(repair) as folder:
        ensure_unchanged(episode)
        made = make(pieces, folder, name=name, original=episode.digest)
        ensure_unchanged(episode)
    return made


@contextmanager
def _own_folder(repair: Repair) -> Iterator[Location]:
    folder = store() / "fixed" / str(repair.public_id)
    if isinstance(folder, Path):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            yield folder
    else:
        # No lock spans machines, and a second try must not write over what the first imported.
        yield folder / secrets.token_hex(4)
