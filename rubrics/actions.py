from django.db import transaction

from accounts.models import Project, User
from records.actions import append
from records.statements import Subject
from rubrics.models import RubricVersion
from rubrics.schema import Rubric
from rubrics.standards import standard_for


@transaction.atomic
def publish(
    rubric: Rubric, *, project: Project, actor: User, inferred: bool = False
) -> RubricVersion:
    """Put this rubric in use. Its version is new only if its content is."""
    project.lock()
    if known := project.rubrics.filter(digest=rubric.digest).first():
        known.inferred &= inferred
        known.save(update_fields=["inferred", "chosen_at"])
        return known
    number, standard = project.rubrics.count() + 1, standard_for(rubric, project, inferred=inferred)
    record = append(
        project=project,
        kind="rubric",
        subjects=[Subject("rubric", rubric.digest)],
        predicate={
            "number": number,
            "content": rubric.content(),
            "effective": rubric.model_dump(mode="json"),
            "standard": standard,
            "terms": rubric.terms,
            "published_by": str(actor.public_id),
        },
    )
    return project.rubrics.create(
        number=number,
        content=rubric.content(),
        digest=rubric.digest,
        standard=standard,
        terms=rubric.terms,
        inferred=inferred,
        record=record,
    )
