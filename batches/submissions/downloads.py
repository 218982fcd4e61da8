"""A submitted dataset that lies on the Hub. Each project has its own copy, among its uploads."""

from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings
from django.db.models import QuerySet

from batches.submissions.allowed import allowed
from batches.submissions.models import Submission
from batches.submissions.reading import Found
from episodes.models import Episode
from episodes.store import store
from inputs.folders import remove
from inputs.hub.address import Address, parse
from inputs.locations import Location

if TYPE_CHECKING:
    from inputs.hub.client import Token
    from inputs.hub.copies import Copy


def fetch(
    address: Address, submission: Submission, row: QuerySet[Submission]
) -> tuple[Location, str]:
    """Brings the project's copy up to date. Returns where it lies, and its commit."""
    from inputs.hub.copies import look_up

    allowed(submission.source)
    # Left to itself, the library would send the operator's own token.
    token: Token = settings.KEEPSET_HUB_TOKEN or False

    def tell(done: int, total: int) -> None:
        found = Found(downloaded=done * 100 // total if done < total else None)
        row.update(found=found.model_dump(), total=0)

    listing, copy = look_up(address, token), _copy(address, submission)
    copy.update(listing, token, tell)
    return copy.path, listing.commit


def release(submission: Submission) -> None:
    """Remove a discarded submission's copy, unless an episode or another submission needs it."""
    if address := parse(submission.source):
        copy = _copy(address, submission)
        others = map(parse, submission.project.submissions.values_list("source", flat=True))
        is_named = any(other and other.title == address.title for other in others)
        if not (is_named or Episode.objects.filter(root__startswith=str(copy.folder)).exists()):
            remove(copy.folder)
            remove(copy.near)


def _copy(address: Address, submission: Submission) -> "Copy":
    from inputs.hub.copies import Copy

    under = f"uploads/{submission.project.public_id}"
    return Copy.of(address, store().resolve() / under, Path(settings.KEEPSET_HOME) / under)
