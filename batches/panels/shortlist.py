"""The evaluators from which a project's panels are chosen."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import Project, Role
from batches.models import Shortlist
from batches.panels.held_back import passing_gold
from contests.entries import may_build, may_go_on
from contests.examples import least_for_a_certificate
from contests.models import Panel
from contests.queries import last_panel, members_of
from evaluators.actions import register
from evaluators.builtin import NAMED
from evaluators.builtin.base import Builtin, CannotFit
from evaluators.declaring.submitting import successor_of
from evaluators.kinds import kind_named
from evaluators.models import FROM_BUILDERS, EvaluatorVersion
from evaluators.queries import is_installed, succeeds
from jobs.prepared import prepared
from records.statements import digest
from reviews.models import Pool
from rubrics.models import RubricVersion


def shortlist_of(project: Project) -> Shortlist:
    """It is not stored until something is said of it."""
    return next(iter(_stored(project.pk)), None) or Shortlist(project=project)


@prepared
def _stored(project_id: int) -> QuerySet[Shortlist]:
    return Shortlist.objects.filter(project=project_id)


def evaluators_of(shortlist: Shortlist) -> list[Builtin]:
    if shortlist.evaluators is None:
        return list(NAMED.values())
    kinds = ((kind_named(fields["kind"]), fields) for fields in shortlist.evaluators)
    return [kind.model_validate(fields) for kind, fields in kinds if kind]


@transaction.atomic
def set_evaluators(project: Project, evaluators: Sequence[Builtin]) -> None:
    """Choose panels from these from now on. A new address or price is no reason for a round."""
    project.lock()
    shortlist = shortlist_of(project)
    if _identities(evaluators) != _identities(evaluators_of(shortlist)):
        shortlist.changed_at = timezone.now()
    shortlist.evaluators = [evaluator.model_dump(mode="json") for evaluator in evaluators]
    shortlist.save()


@transaction.atomic
def name_evaluators(project: Project, named: Sequence[Builtin]) -> list[Builtin]:
    """As `set_evaluators`, but keeps and returns those from the browser, which no file can name."""
    project.lock()
    names = {one.name for one in named}
    others = (one for one in evaluators_of(shortlist_of(project)) if one.name not in names)
    kept = [one for one in others if any(model.connected for model in one.models())]
    set_evaluators(project, [*named, *kept])
    return kept


def defer_qualifying(project: Project, deferred: bool) -> None:
    """Say whether the qualifying rounds that open from now on use batch APIs."""
    Shortlist.objects.update_or_create(project=project, defaults={"deferred": deferred})


def save_sealed_gold(project: Project, saves: bool) -> None:
    """Say whether sealed gold is kept shut for a contest."""
    Shortlist.objects.update_or_create(project=project, defaults={"saves_sealed": saves})


def fit_versions(rubric: RubricVersion) -> list[EvaluatorVersion]:
    """Fit the shortlist on today's training gold, and note those that cannot be fitted."""
    project = rubric.project
    training = list(passing_gold(rubric).filter(placement__pool=Pool.TRAINING))
    owner = project.memberships.filter(role=Role.CUSTOMER).earliest("pk").user
    versions, unfitted = [], []
    for evaluator in evaluators_of(shortlist_of(project)):
        try:
            versions.append(register(evaluator, training, rubric=rubric, actor=owner))
        except CannotFit as lack:
            unfitted.append(f"{evaluator.name} did not enter: {lack}.")
    Shortlist.objects.update_or_create(project=project, defaults={"unfitted": unfitted})
    return versions


def candidates_for(rubric: RubricVersion, *, failures: int) -> list[EvaluatorVersion]:
    """The shortlist as fitted today, its earlier fits that hold seats, and seated builders.

    On few held-back `failures`, a bold cut of an evaluator looks as safe as a cautious one, and
    would win. Its unseen misses then cost far more labels in the release than it had spared.
    """
    fitted = fit_versions(rubric)
    if failures < least_for_a_certificate(rubric.definition):
        fitted = _most_cautious(fitted)
    panel = last_panel(rubric)
    members = members_of(panel) if panel else ()
    earlier = [one for one in members if any(succeeds(new, one) for new in fitted)]
    _carry_over_submitted(rubric)
    ours = (one for one in dict.fromkeys([*earlier, *fitted]) if may_go_on(one))
    return [one for one in ours if not _was_unseated(one)] + builders_versions(rubric)


def builders_versions(rubric: RubricVersion) -> list[EvaluatorVersion]:
    """The builders' versions on the last panel, and on the last certified one, or their successors.

    An upgrade outdates one that reads measurements, and its runner then registers it again.
    """
    theirs = rubric.project.versions.filter(FROM_BUILDERS).order_by("pk")
    found = []
    for seated in _seated_from_builders(rubric):
        same = [one for one in theirs.filter(pk__gte=seated.pk) if succeeds(one, seated)]
        if not any(map(_was_unseated, same)):
            found += [one for one in same if may_go_on(one)][:1]
    return found


def _seated_from_builders(rubric: RubricVersion) -> QuerySet[EvaluatorVersion]:
    panels = Panel.objects.filter(
        round__rubric__project=rubric.project_id, round__rubric__standard=rubric.standard
    ).order_by("pk")
    last = {some.last() for some in (panels, panels.filter(round__qualifying=False))}
    theirs = rubric.project.versions.filter(FROM_BUILDERS, seats__panel__in=last - {None})
    return theirs.distinct().order_by("pk")


def _carry_over_submitted(rubric: RubricVersion) -> None:
    """A submitted version has no runner to register its successor after an upgrade."""
    for version in _seated_from_builders(rubric).filter(submitted=True):
        if not is_installed(version) and may_build(version):
            successor_of(version)


def _most_cautious(versions: Sequence[EvaluatorVersion]) -> list[EvaluatorVersion]:
    """Of those that differ only in the confidence below which they abstain, the highest."""
    bold_first = sorted(versions, key=lambda one: one.settings.get("confidence", 0))
    cuts = {digest(one.settings | {"confidence": None}): one for one in bold_first}
    return [one for one in versions if one in cuts.values()]


def _was_unseated(version: EvaluatorVersion) -> bool:
    return version.seats.exclude(unseated=None).exists()


def _identities(evaluators: Sequence[Builtin]) -> list[object]:
    return [one.settings() for one in sorted(evaluators, key=lambda one: one.name)]
