from accounts.models import Project
from rubrics.models import RubricVersion


def rubric_in_use(project: Project) -> RubricVersion | None:
    return project.rubrics.order_by("chosen_at").last()
