from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from accounts.models import Role, User
from accounts.queries import projects_of, roles_in
from contests import examples
from contests.models import Candidate, Panel, Round, Seat
from contests.seating import Seating, seating
from contests.statistics.planner import Plan, plan
from contests.validity import why_stopped
from episodes.lineage import first_of
from episodes.models import Episode
from evaluators.models import EvaluatorVersion
from evaluators.queries import builds_for_its_project, reads_words, registered_at
from inputs.text import name_key
from jobs.prepared import prepared
from jobs.reading_once import read_once, read_once_per_group
from judgments.models import Assignment, Source
from judgments.queries import seen
from reviews.models import Gold, Placement, Pool
from reviews.queries import usable_gold
from rubrics.models import RubricVersion
from rubrics.queries import rubric_in_use

SeatState = Literal["serving", "replaced", "void", "unseated"]
# What audits found reaches builders no sooner than this.
AUDITS_DELAY = timedelta(days=7)
TRAINING_SCORED = "training.scored"


def rounds_covering(rubric: RubricVersion, population: str) -> QuerySet[Round]:
    """The rounds, oldest first, that could certify a panel for this batch under this rubric."""
    return _covering(rubric.project_id, rubric.terms, population).order_by("pk")


def rounds_under(rubric: RubricVersion) -> QuerySet[Round]:
    """The rounds of both kinds whose panels could serve under this rubric."""
    return _under(rubric.project_id, rubric.terms)


def rounds_deciding(rubric: RubricVersion, population: str) -> QuerySet[Round]:
    """The rounds of both kinds, oldest first, that could seat a panel for this batch."""
    return _deciding(rubric.project_id, rubric.terms, population).order_by("pk")


def is_choosing(rubric: RubricVersion, population: str) -> bool:
    """Whether one of those is taking votes."""
    return bool(_first_voting(rubric.project_id, rubric.terms, population))


def has_round(rubric: RubricVersion, population: str) -> bool:
    """Whether any round could certify a panel for this batch."""
    return bool(_first_covering(rubric.project_id, rubric.terms, population))


@prepared
def _first_voting(project_id: int, terms: str, population: str) -> QuerySet[Round, int]:
    voting = _deciding(project_id, terms, population).filter(state=Round.State.VOTING)
    return voting.values_list("pk", flat=True)[:1]


@prepared
def _first_covering(project_id: int, terms: str, population: str) -> QuerySet[Round, int]:
    return _covering(project_id, terms, population).values_list("pk", flat=True)[:1]


def _deciding(project_id: int, terms: str, population: str) -> QuerySet[Round]:
    qualifying = _under(project_id, terms).filter(qualifying=True)
    return _covering(project_id, terms, population) | qualifying


def _under(project_id: int, terms: str) -> QuerySet[Round]:
    return Round.objects.filter(rubric__project=project_id, rubric__terms=terms)


def _covering(project_id: int, terms: str, population: str) -> QuerySet[Round]:
    covered = Q(population=population) | Q(population="")
    return _under(project_id, terms).filter(covered, qualifying=False)


def members_of(panel: Panel) -> QuerySet[EvaluatorVersion]:
    return EvaluatorVersion.objects.filter(seats__panel=panel).defer("weights").order_by("pk")


@read_once_per_group
def serving_panel(rubric: RubricVersion, population: str) -> Panel | None:
    """The panel that decides a batch: its certified one while that is whole, or else the latest."""
    certified = next(iter(_last_certified(rubric.project_id, rubric.terms, population)), None)
    if certified is None or certified.lacks_sessions or reads_other_words(certified, rubric):
        return current_panel(rubric)
    left = seating(certified)
    if why_stopped(certified, left):
        return current_panel(rubric)
    return (current_panel(rubric) or certified) if left.changes else certified


@read_once_per_group
def current_panel(rubric: RubricVersion) -> Panel | None:
    """The panel that a new batch would get."""
    panel = last_panel(rubric)
    return panel if panel and not why_stopped(panel) else None


def last_panel(rubric: RubricVersion) -> Panel | None:
    """The panel that was seated last, unless a qualifying round has since found nobody."""
    last = _last_seating(rubric.project_id, rubric.terms)
    return getattr(last[0], "panel", None) if last else None


@prepared
def _last_certified(project_id: int, terms: str, population: str) -> QuerySet[Panel]:
    rounds = _covering(project_id, terms, population)
    return Panel.objects.filter(round__in=rounds).select_related("round").order_by("-pk")[:1]


@prepared
def _last_seating(project_id: int, terms: str) -> QuerySet[Round]:
    nobody = Q(qualifying=True, state=Round.State.NOBODY_QUALIFIED)
    rounds = _under(project_id, terms).filter(Q(panel__isnull=False) | nobody)
    return rounds.select_related("panel").order_by("-record_id")[:1]


def certificate_covers(
    panel: Panel, episode: Episode, rubric: RubricVersion, population: str
) -> bool:
    """Whether a panel's gold could have been drawn from this episode, asked in these words."""
    held = panel.round
    if held.qualifying or panel.lacks_sessions:
        return False
    if held.population:
        drawn_from = held.population == population
    else:
        drawn_from = bool(episode.group or first_of(episode).group)
    return drawn_from and not reads_other_words(panel, rubric)


def reads_other_words(panel: Panel, rubric: RubricVersion) -> bool:
    """Whether a member reads words, and this version's differ from those that seated the panel."""
    held = panel.round
    if held.rubric_id == rubric.pk or held.rubric.definition.standard == rubric.definition.standard:
        return False
    return any(map(reads_words, members_of(panel)))


def why_void(panel: Panel, left: Seating | None = None) -> str | None:
    """Why a panel may not decide, as a sentence without its full stop."""
    cause = why_stopped(panel, left)
    return str(cause.label) if cause else None


def split(
    gold: Sequence[Gold], rubric: RubricVersion, newest: datetime | None = None
) -> tuple[list[Gold], list[Gold]]:
    """The ranking and the sealed gold for a round whose last version was registered at `newest`.

    Retired gold ranks. So does gold that seats have judged live, if it is older than a version.
    In groups scope, gold with no session is not tested: it says nothing of later sessions.
    """
    held = Gold.objects.filter(placement__project=rubric.project_id, placement__pool=Pool.SEALED)
    reserved = set(held.filter(placement__in=reserved_placements()).values_list("pk", flat=True))
    known = held.filter(_judged_live(), judgment__created_at__lt=newest) if newest else held.none()
    judged = set(known.values_list("pk", flat=True))
    # A lineage shares its placement, so none of it is sealed while some of it ranks.
    spent = {one.placement_id for one in gold if one.pk in judged}
    stale = {one.pk for one in gold if one.placement_id in spent}

    free = [one for one in gold if one.pk not in reserved and one.placement.pool != Pool.TRAINING]
    ranking = [one for one in free if one.placement.pool != Pool.SEALED or one.pk in stale]
    sealed = [one for one in free if one.placement.pool == Pool.SEALED and one.pk not in stale]
    if rubric.definition.gold.scope == "groups":
        out = Gold.objects.filter(placement__project=rubric.project_id)
        out = out.filter(~Q(placement__pool=Pool.SEALED) | Q(pk__in=known) | Q(pk__in=reserved))
        groups = out.values_list("episode__group", "episode__original__group")
        seen_groups = {name_key(group) for pair in groups for group in pair if group}
        sealed = [
            one
            for one in sealed
            if (session := examples.session_of(one))
            and seen_groups.isdisjoint(map(name_key, [one.episode.group, session]))
        ]
    return ranking, sealed


def reserved_placements() -> QuerySet[Placement]:
    """Sealed gold that is out with a round's candidates, and that no other round may have."""
    return Placement.objects.filter(
        gold__rounds__pool=Pool.SEALED, gold__rounds__round__state=Round.State.SEALED
    )


def newest_of(versions: Iterable[EvaluatorVersion]) -> datetime | None:
    return max(map(registered_at, versions), default=None)


def plan_round(
    gold: Sequence[Gold],
    rubric: RubricVersion,
    *,
    unlabelled_groups: int | None = None,
    newest: datetime | None = None,
) -> Plan:
    _, sealed = split(gold, rubric, newest)
    spent = [one for one in gold if one.placement.pool == Pool.RETIRED]
    by_session = rubric.definition.gold.scope == "groups"
    return plan(
        [examples.example(one, examples.group_of(one), rubric) for one in sealed],
        examples.terms_for(rubric.definition, examples.classes_for(gold, rubric.definition)),
        labelled=len(gold),
        unlabelled_groups=unlabelled_groups,
        sessionless=sum(not examples.session_of(one) for one in gold) if by_session else 0,
        spent=[examples.example(one, examples.group_of(one), rubric) for one in spent],
    )


def contests_for(builder: User) -> QuerySet[Round]:
    """The contests that this person may enter, or could have."""
    theirs = Q(rubric__project__in=projects_of(builder, Role.CUSTOMER))
    admitted = Q(rubric__project__in=projects_of(builder, Role.BUILDER)) & (
        Q(open_to_all=True) | Q(pk__in=builder.invitations.values("pk"))
    )
    named = Round.objects.exclude(name="").filter(theirs | admitted)
    return named.select_related("rubric__project").order_by("-pk")


def access_contest(builder: User, public_id: UUID) -> Round:
    return get_object_or_404(contests_for(builder), public_id=public_id)


def is_outsider(builder: User, contest: Round) -> bool:
    return Role.CUSTOMER not in roles_in(contest.rubric.project, builder)


def outside_builders(versions: Iterable[EvaluatorVersion], contest: Round) -> dict[str, str]:
    """The builder of each version that is an outsider's, by its digest. Their seats are limited."""
    run = (one for one in versions if one.from_builder and is_outsider(one.builder, contest))
    return {version.digest: str(version.builder_id) for version in run}


def attempts_left(contest: Round, builder: User) -> int | None:
    """How many more runs they may make. None for a customer, who has seen the gold anyway."""
    if not is_outsider(builder, contest):
        return None
    runs = contest.candidates.filter(version__builder=builder).exclude(state=Candidate.State.VOID)
    return max(0, contest.attempts - runs.count())


def training_gold(contest: Round) -> QuerySet[Gold]:
    """The only gold that builders see."""
    gold = usable_gold(contest.rubric).filter(placement__pool=Pool.TRAINING)
    gold = gold.exclude(episode__measured=None)
    gold = gold.exclude(_judged_live(), judgment__created_at__gt=timezone.now() - AUDITS_DELAY)
    return gold.select_related("episode", "judgment").order_by("pk")


@read_once
def seat_state(seat: Seat) -> tuple[SeatState, str]:
    """Whether a seat gets work, and if not, why."""
    contest = seat.panel.round
    if seat.unseated_id and not seat.builder_left:
        return "unseated", "Audits found it missing more than it did on gold."
    if seat.builder_left or (
        seat.version.from_builder and not builds_for_its_project(seat.version)
    ):
        return "void", "Its builder has left the project."
    if why := why_void(seat.panel):
        return "void", f"{why}."
    in_use = rubric_in_use(contest.rubric.project)
    rubric = in_use if in_use and in_use.terms == contest.rubric.terms else contest.rubric
    if contest.qualifying:
        serving = current_panel(rubric)
    else:
        serving = serving_panel(rubric, contest.population)
    if serving != seat.panel:
        return "replaced", "A later round has chosen again."
    if rubric != in_use:
        return "void", "The rubric has changed."
    return "serving", ""


def _judged_live() -> Exists:
    """Of training or sealed gold, which no round has put before an evaluator."""
    asked = Assignment.objects.filter(source=Source.EVALUATOR, episode=OuterRef("episode"))
    return Exists(seen(asked.exclude(then=TRAINING_SCORED)))
