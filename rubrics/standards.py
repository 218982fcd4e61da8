"""Which rubric versions share a standard, so that what people said under one holds in another."""

from collections import defaultdict

from accounts.models import Project
from rubrics.models import RubricVersion
from rubrics.schema import Rubric


def standard_for(rubric: Rubric, project: Project, *, inferred: bool = False) -> str:
    """The standard that this rubric has in the project, or would have once published.

    It takes over the latest standard to whose every version it only adds reasons or tags.
    """
    sharing: dict[str, list[RubricVersion]] = defaultdict(list)
    versions = list(project.rubrics.order_by("-chosen_at"))
    for version in versions:
        if version.digest == rubric.digest:
            return version.standard
        sharing[version.standard].append(version)
    for standard, same in sharing.items():
        asks_the_same = any(one.definition.standard == rubric.standard for one in same)
        if asks_the_same or all(_adds_to(one.definition, rubric, inferred) for one in same):
            return standard
    return rubric.standard


def _adds_to(old: Rubric, new: Rubric, inferred: bool) -> bool:
    """Labels that shape a rubric also say which reasons are grave, which asks nothing new."""
    shaped = {"critical", "severity"} if inferred else set()
    reasons = [one.model_dump(exclude=shaped) for one in new.reasons]
    return (
        (old.task, old.brief) == (new.task, new.brief)
        and all(one.model_dump(exclude=shaped) in reasons for one in old.reasons)
        and set(old.tags) <= set(new.tags)
    )
