from django.db import transaction

from accounts.models import Project, User
from records.actions import append
from records.statements import Subject
from rubrics.models import RubricVersion
from rubrics.schema import Rubric
from rubrics.standards import version_for


@transaction.atomic
def publish(
    rubric: Rubric,
    *,
    project: Project,
    actor: User,
    inferred: bool = False,
    clarifies: RubricVersion | None = None,
) -> RubricVersion:
    """Put this rubric in use. Its version is new only if its content or its standard is."""
    project.lock()
    version = version_for(rubric, project, inferred=inferred, clarifies=clarifies)
    if version.pk:
        version.inferred &= inferred
        version.save(update_fields=["inferred", "chosen_at"])
        return version
    version.record = append(
        project=project,
        kind="rubric",
        subjects=[Subject("rubric", version.digest)],
        predicate={
            "number": version.number,
            "content": version.content,
            "effective": version.definition.model_dump(mode="json"),
            "standard": version.standard,
            "terms": version.terms,
            "clarifies": clarifies and {"number": clarifies.number, "digest": clarifies.digest},
            "published_by": str(actor.public_id),
        },
        cites=[clarifies.record] if clarifies else [],
    )
    version.save()
    return version
