"""Putting a rubric in use, together with the batches that need not be judged again under it."""

from typing import Any

from django.db import transaction
from django.db.models import Q

from accounts.models import Project, User
from batches import transitions
from batches.models import Rejudging
from inputs.errors import BadInput
from judgments.models import RULINGS, Source
from judgments.queries import said_under
from reviews.models import Qualification
from rubrics.actions import publish
from rubrics.editions import in_edition_of
from rubrics.models import RubricVersion
from rubrics.schema import Rubric
from rubrics.wording import changes_beyond_wording, only_rewords, without_wording


@transaction.atomic
def put_in_use(
    rubric: Rubric,
    *,
    project: Project,
    actor: User,
    inferred: bool = False,
    clarifies: RubricVersion | None = None,
    replaces: RubricVersion | None = None,
) -> RubricVersion:
    """Publish a rubric, and move to its version the batches that stand as they are under it.

    `clarifies` comes from `version_to_clarify`. The batches of `replaces` move too, if the new
    version has its standard, checks and gates.
    """
    version = publish(rubric, project=project, actor=actor, inferred=inferred, clarifies=clarifies)
    for older in versions_replaced_by(version, also=clarifies or replaces):
        transitions.move_to_version(older, version)
        Rejudging.objects.filter(rubric=older).update(rubric=version)
        # An expert's test is marked by the rules that it began with.
        if older.definition.experts == rubric.experts:
            attempts = project.qualifications.filter(state=Qualification.State.TRAINING)
            attempts.filter(rubric=older).update(rubric=version)
    return version


def versions_replaced_by(
    version: RubricVersion, *, also: RubricVersion | None = None
) -> list[RubricVersion]:
    """The versions whose batches move to this one, which may be unsaved, when it is put in use."""
    sharing = version.project.rubrics.filter(standard=version.standard).order_by("-chosen_at")
    holders = [version] if version.pk else []
    replaced: list[RubricVersion] = []
    for older in sorted(sharing, key=lambda one: one != also):
        may_move = _has_same_gates(older, version) if older == also else _is_alike(older, version)
        # An episode has one intake under a version.
        if older != version and may_move and not _shares_episodes(older, holders + replaced):
            replaced.append(older)
    return replaced


def version_to_clarify(rubric: Rubric, project: Project) -> RubricVersion | None:
    """The version that this rubric clarifies, or None if it is in use as a clarification already.

    Raises `BadInput` unless it changes wording, and nothing else that a verdict depends on.
    """
    versions = list(project.rubrics.order_by("-chosen_at"))
    if not versions:
        raise BadInput(f"There is nothing to clarify: {project.name} has no rubric yet.")
    in_use = versions[0]
    rubric = in_edition_of(in_use.definition, rubric)
    if fields := changes_beyond_wording(in_use.definition, rubric):
        raise BadInput(
            "A clarification changes only wording: the task, the brief, guidance and questions. "
            f"This differs from version {in_use.number} in {', '.join(fields)}. "
            "Clarify the wording first, and then make that change by itself."
        )
    if only_rewords(in_use.definition, rubric):
        return in_use
    nothing = f"There is nothing to clarify: version {in_use.number} has the same wording."
    if in_use.definition != rubric:
        raise BadInput(nothing)
    if any(one.clarifies_id and one.standard == in_use.standard for one in versions):
        return None
    # The words may have just been published without being marked, which can still be made good.
    before = next((one for one in versions if one.standard != in_use.standard), None)
    if not (before and only_rewords(before.definition, rubric)):
        raise BadInput(nothing)
    if _has_work_of_its_own(in_use, before):
        raise BadInput(
            f"{nothing} People have judged by it since it replaced version {before.number}. "
            f"To keep the earlier work instead of theirs, go back to version {before.number} first."
        )
    return before


def _is_alike(older: RubricVersion, newer: RubricVersion) -> bool:
    """Whether they differ only by clarifications, or in a limit that only a release reads."""
    if older.terms != newer.terms:
        return False
    linked = older.pk == newer.clarifies_id or (newer.pk and newer.pk == older.clarifies_id)
    return bool(linked) or _routing(older.definition) == _routing(newer.definition)


def _routing(rubric: Rubric) -> dict[str, Any]:
    fields = without_wording(rubric)
    del fields["audits"]["release_limit"]
    return fields


def _has_same_gates(older: RubricVersion, newer: RubricVersion) -> bool:
    old, new = older.definition, newer.definition
    return (old.checks, old.gates) == (new.checks, new.gates)


def _shares_episodes(version: RubricVersion, others: list[RubricVersion]) -> bool:
    return version.intakes.filter(episode__intakes__rubric__in=others).exists()


def _has_work_of_its_own(version: RubricVersion, before: RubricVersion) -> bool:
    """Whether people have said anything under it but to import earlier labels again."""
    labelled = said_under(before).filter(source=Source.IMPORT).values("episode")
    again = Q(source=Source.IMPORT, assignment=None, episode__in=labelled)
    by_people = said_under(version).filter(source__in=[Source.EXPERT, Source.IMPORT, *RULINGS])
    return by_people.exclude(again).exists()
