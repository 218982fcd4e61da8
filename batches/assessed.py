"""What the checks say of many intakes, read together, to be shown and not decided by."""

from collections.abc import Iterator, Sequence
from typing import Any

from batches.models import Intake
from checks.models import Measured
from checks.queries import CAME_ALONG, assessment_of, version_of, with_measured


def assessed(ids: Sequence[int]) -> Iterator[tuple[Intake, dict[str, Any]]]:
    """Each in turn, with its assessment's fields and `checks_version`, or none if unmeasured."""
    by_id = with_measured(Intake.objects.prefetch_related("rubric", "batch")).in_bulk(ids)
    for intake in (by_id[pk] for pk in ids):
        try:
            said = {"checks_version": version_of(intake.episode)}
        except Measured.DoesNotExist:
            yield intake, {}
            continue
        yield intake, said | assessment_of(intake.episode, intake.rubric.definition).model_dump()
        # The two rows refer to each other, and would pile up until a full garbage collection.
        CAME_ALONG.delete_cached_value(intake.episode)
