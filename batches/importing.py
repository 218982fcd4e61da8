"""Bringing a dataset's episodes into a project, and saying what that sets aside."""

from collections.abc import Iterable, Iterator, Sequence

from django.db.models import F, QuerySet

from accounts.models import Project
from batches.states import UNSHELVED
from checks.recognising import recognise_unsummed
from episodes import formats
from episodes.actions import displaced_by
from episodes.drafts import read_drafts
from episodes.models import Episode
from judgments.models import Judgment, Source
from records.chunking import chunks
from reviews.labels import LabelFile
from reviews.work import Work


def read_dataset(sources: Iterable[formats.Episode], project: Project) -> Iterator[Episode]:
    """A draft of each episode. It reads files for a while, so call it outside any transaction."""
    return recognise_unsummed(read_drafts(sources, project), project)


def what_lapses(
    episodes: Sequence[Episode], standard: str, labels: LabelFile | None, *, project: Project
) -> list[str]:
    """What people said that would stop counting if these episodes were submitted, in sentences."""
    said = []
    if gone := displaced_by(episodes, project=project):
        work = sum((Work.of(_in_force(some)) for some in chunks(gone)), Work())
        aside = f"Episodes set aside, since their recordings have changed or gone: {len(gone):,}."
        later = f" What people said of them ({work}) counts again if they come back."
        said.append(aside + later if work else aside)
    work = Work()
    for some in chunks(episodes):
        relabelled = {one.pk for one in some if labels and one.name in labels.rows}
        work += lapsing([one.pk for one in some], standard, relabelled=relabelled)
    if work:
        said.append(
            "These episodes were judged by a rubric that asked something else, so what people "
            f"said of them ({work}) does not count, unless you go back to it."
        )
    return said


def lapsing(episodes: Iterable[int], standard: str, *, relabelled: Iterable[int] = ()) -> Work:
    """People's work on these episodes that counts now, and would not under this standard."""
    other = _in_force(episodes).exclude(rubric__standard=standard)
    return Work.of(other.exclude(source=Source.IMPORT, episode__in=relabelled))


def _in_force(episodes: Iterable[int]) -> QuerySet[Judgment]:
    return Judgment.objects.filter(
        episode__in=episodes,
        episode__intakes__state__in=UNSHELVED,
        episode__intakes__rubric__standard=F("rubric__standard"),
    )
