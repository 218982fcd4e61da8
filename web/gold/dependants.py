"""What rests on a piece of gold, and so is in doubt once that gold is corrected."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db.models import Count, F, Max, QuerySet

from audits.models import Release
from audits.release.status import is_weaker
from batches.models import Decision
from contests.models import Round, RoundGold, Voiding
from evaluators.models import EvaluatorVersion
from judgments.models import Assignment
from reviews.agreement import agree
from reviews.models import Gold, Pool, Trial
from reviews.queries import current_gold
from rubrics.models import RubricVersion


@dataclass(frozen=True)
class Dependant:
    what: str
    # What the correction means for it. Empty while the gold stands.
    mark: str = ""
    grave: bool = False


@dataclass(frozen=True)
class Usage:
    gold: Gold
    # The episode's gold today.
    current: Gold
    dependants: list[Dependant]


def superseded_gold(rubric: RubricVersion) -> QuerySet[Gold]:
    gold = Gold.objects.filter(placement__project=rubric.project_id, standard=rubric.standard)
    return gold.exclude(successor=None).order_by("-successor")


def usage_of(gold: QuerySet[Gold], rubric: RubricVersion) -> list[Usage]:
    """What rests on each of these pieces of gold, in a fixed number of queries."""
    pieces = list(gold.select_related("episode", "judgment", "placement"))
    latest = current_gold(rubric).filter(episode__in=[one.episode_id for one in pieces])
    current = {one.episode_id: one for one in latest.select_related("judgment", "freeze")}
    found = {one.pk: Usage(one, current[one.episode_id], []) for one in pieces}
    for finder in (_rounds, _qualifying, _releases, _versions, _trials, _decisions):
        for gold_id, one in finder(list(found.values())):
            stands = found[gold_id].current.pk == gold_id
            found[gold_id].dependants.append(Dependant(one.what) if stands else one)
    return list(found.values())


# Each dependant, after the id of the gold that it rests on.
Found = Iterator[tuple[int, Dependant]]


def _rounds(pieces: Sequence[Usage]) -> Found:
    by_id = {piece.gold.pk: piece for piece in pieces}
    uses = RoundGold.objects.filter(gold__in=by_id, round__qualifying=False)
    uses = uses.select_related("round__rubric", "round__record")
    automated = Decision.objects.filter(
        intake__panel__round__in=uses.values("round"), decided_by=Decision.By.PANEL
    )
    by_round = automated.values_list("intake__panel__round")
    decided = dict(by_round.annotate(Count("intake", distinct=True)))
    signed = Voiding.objects.filter(cause=Voiding.Cause.GOLD_CORRECTED)
    disproved = set(
        signed.filter(panel__round__in=uses.values("round")).values_list("panel__round", flat=True)
    )
    for use in uses.order_by("round"):
        contest, piece = use.round, by_id[use.gold_id]
        what = f"The round of {contest.created_at:%Y-%m-%d}, as {use.pool} gold"
        yield use.gold_id, Dependant(what, "held on wrong gold")
        if contest.state != Round.State.CERTIFIED or contest.record is None:
            continue
        was, now = piece.gold.judgment.answer, piece.current.judgment.answer
        void = use.pool == Pool.SEALED and not agree(was, now, contest.rubric.definition)
        what = f"Its certificate, record {contest.record.index}"
        mark = "void" if void or contest.pk in disproved else "its proof is unaffected"
        yield use.gold_id, Dependant(what, mark, grave=void)
        if void and (count := decided.get(contest.pk)):
            what = f"{count} decision{'s' * (count > 1)} by its panel"
            yield use.gold_id, Dependant(what, "made under a void certificate", grave=True)


def _qualifying(pieces: Sequence[Usage]) -> Found:
    """In one line, since every qualifying round reads all the held-back gold."""
    uses = RoundGold.objects.filter(gold__in=[one.gold for one in pieces], round__qualifying=True)
    counted = uses.values_list("gold").annotate(Count("pk"), Max("round__created_at"))
    for gold_id, count, last in counted:
        rounds = f"{count} qualifying rounds, the last" if count > 1 else "The qualifying round"
        yield gold_id, Dependant(f"{rounds} of {last:%Y-%m-%d}", "estimated on wrong gold")


def _releases(pieces: Sequence[Usage]) -> Found:
    gold_of = {piece.gold.judgment_id: piece.gold.pk for piece in pieces}
    counted = Decision.objects.filter(
        judgment__in=gold_of, record__lt=F("intake__delivery__record")
    )
    found = set(counted.values_list("intake__delivery", "judgment"))
    releases = Release.objects.filter(delivery__in={delivery for delivery, _ in found})
    for release in releases.select_related("delivery__record").order_by("pk"):
        assert release.delivery.record is not None
        stopped = ", which was stopped early" if is_weaker(release) else ""
        what = f"The release in record {release.delivery.record.index}{stopped}"
        for delivery, judgment in found:
            if delivery == release.delivery_id:
                yield gold_of[judgment], Dependant(what, "counted the old label")


def _versions(pieces: Sequence[Usage]) -> Found:
    fitted = EvaluatorVersion.objects.filter(fitted_on__in=[piece.gold for piece in pieces])
    for gold_id, name, digest in fitted.order_by("pk").values_list("fitted_on", "name", "digest"):
        what = f"Evaluator {name}, version {digest[:8]}"
        yield gold_id, Dependant(what, "fitted on wrong gold")


def _trials(pieces: Sequence[Usage]) -> Found:
    trials = Trial.objects.filter(gold__in=[piece.gold for piece in pieces])
    trials = trials.exclude(assignment__state=Assignment.State.WITHDRAWN).order_by("pk")
    for gold_id, name, practice in trials.values_list(
        "gold", "qualification__expert__username", "practice"
    ):
        what = f"{name}’s {'practice' if practice else 'test'}"
        yield gold_id, Dependant(what, "set from wrong gold")


def _decisions(pieces: Sequence[Usage]) -> Found:
    gold_of = {piece.gold.judgment_id: piece.gold.pk for piece in pieces}
    decisions = Decision.objects.filter(judgment__in=gold_of, successor__restates=None)
    for judgment, verdict, index, successor in decisions.order_by("pk").values_list(
        "judgment", "verdict", "record__index", "successor__record__index"
    ):
        mark = "follows wrong gold" if successor is None else f"superseded by record {successor}"
        what = f"The decision to {verdict}, record {index}"
        yield gold_of[judgment], Dependant(what, mark, grave=successor is None)
