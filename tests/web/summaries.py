"""Lines made directly, for pages that only count them."""

from accounts.actions import ensure_user
from batches.models import Batch, Intake, IntakeSummary
from episodes.models import Episode
from rubrics.actions import publish
from rubrics.files import load


def add_batch(project, lines, *, name="Monday", **fields):
    """A batch with an episode for each dict of a line's fields."""
    rubric = publish(load("egocentric"), project=project, actor=ensure_user("boss"))
    batch = Batch.objects.create(rubric=rubric, name=name, population=name[:64], **fields)
    ids = [f"{batch.pk:04}{n:060}" for n in range(len(lines))]
    episodes = Episode.objects.bulk_create(
        Episode(project=project, name=one[-6:], description={}, files=[], content=one, digest=one)
        for one in ids
    )
    intakes = Intake.objects.bulk_create(
        Intake(
            batch=batch,
            episode=one,
            rubric=rubric,
            position=one.digest,
            audited=False,
            gates="passed",
            state="waiting",
        )
        for one in episodes
    )
    IntakeSummary.objects.bulk_create(
        IntakeSummary(
            intake=intake,
            project=project,
            batch=batch,
            **{"name": f"episode_{intake.episode.name}", "badness": 0, "duration_s": 10} | line,
        )
        for intake, line in zip(intakes, lines, strict=True)
    )
    return batch
