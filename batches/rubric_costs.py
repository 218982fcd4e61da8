"""What putting a rubric in use would cost a project, told before it is done."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import Project
from batches import stored_totals
from batches.models import IntakeSummary, Proof
from batches.rubric_changes import versions_replaced_by
from contests.voiding import consequences
from episodes.models import Episode
from rubrics.editions import in_edition_of
from rubrics.measuring import Tuning
from rubrics.models import RubricVersion
from rubrics.queries import rubric_in_use
from rubrics.retuning import in_words, left_out
from rubrics.schema import Rubric
from rubrics.standards import version_for
from rubrics.wording import only_rewords


@dataclass(frozen=True)
class Costs:
    lines: list[str]
    # Only wording changes, so marking it as a clarification would spare all of them.
    could_clarify: bool


def costs_of(
    rubric: Rubric,
    project: Project,
    *,
    inferred: bool = False,
    clarifies: RubricVersion | None = None,
    episodes: Sequence[Episode] | None = None,
) -> Costs:
    """What it voids, and what judging these episodes under it undoes. By default, all of them."""
    in_use = rubric_in_use(project)
    if in_use is None:
        return Costs([], could_clarify=False)
    rubric = in_edition_of(in_use.definition, rubric)
    version = version_for(rubric, project, inferred=inferred, clarifies=clarifies)
    lines = consequences(rubric, project, inferred=inferred, clarifies=clarifies)
    lost = proofs_lost(project, [version, *versions_replaced_by(version, also=clarifies)])
    proved = set(lost.values_list("intake__episode", flat=True))
    if count := len(proved if episodes is None else proved & {one.pk for one in episodes}):
        lines.append(
            "Judging episodes again under this rubric replaces decisions that a release has "
            f"proved ({count:,}). The panel's new ones are unproved until the next release."
        )
    if dropped := left_out(in_use.definition, rubric):
        lines.append(_about_dropping(dropped, in_use))
    is_voided = version.standard != in_use.standard
    return Costs(lines, could_clarify=is_voided and only_rewords(in_use.definition, rubric))


def _about_dropping(tuning: list[Tuning], in_use: RubricVersion) -> str:
    written = [one.model_dump(exclude_none=True) for one in tuning]
    return (
        f"This rubric leaves out tuning that version {in_use.number} has, in which "
        f"{'; '.join(map(in_words, tuning))}. To keep it, add this to the rubric's "
        f"`checks.tuning`: {json.dumps(written, ensure_ascii=False)}"
    )


def proofs_lost(project: Project, kept: Sequence[RubricVersion]) -> QuerySet[IntakeSummary]:
    """The released decisions whose episodes have no proved one under any of the versions kept."""
    proved_there = IntakeSummary.objects.filter(
        intake__episode=OuterRef("intake__episode"),
        intake__rubric__in=[one.pk for one in kept if one.pk],
    ).exclude(proof="")
    released = project.summaries.filter(current=True, proof=Proof.RELEASE)
    return released.filter(~Exists(proved_there))


def count_proofs_lost(project: Project, kept: RubricVersion, where: Q) -> int:
    """Of those that meet a condition on their batch. A new version has proved nothing."""
    if kept.pk:
        return proofs_lost(project, [kept]).filter(where).count()
    return stored_totals.count(stored_totals.rows_with(project).filter(where, proof=Proof.RELEASE))
