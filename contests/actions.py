"""A round: score versions on ranking gold, then open the sealed pool, once, to certify a panel."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from django.db import transaction

from contests import examples
from contests.models import Candidate, Panel, Round, RoundGold, Seat
from contests.queries import split
from contests.statistics import pools
from contests.statistics.certificates import Certificate
from contests.statistics.scorecards import failed_bars, score
from contests.statistics.selection import certify, order_sets
from evaluators.actions import ask
from evaluators.models import EvaluatorVersion
from evaluators.queries import as_recorded
from jobs.actions import owe
from judgments.queries import answers_for, awaited
from records.actions import append
from records.models import Record
from records.statements import Subject, digest
from reviews.gold import retire
from reviews.models import Gold, Pool
from rubrics.models import RubricVersion

ADVANCE = "contests.tasks.advance"


@transaction.atomic
def open_round(
    versions: Sequence[EvaluatorVersion],
    gold: Sequence[Gold],
    *,
    rubric: RubricVersion,
    population: str,
) -> Round:
    """Freeze the versions and the pools. The gold is of episodes that pass the hard gates."""
    contest = rubric.rounds.create(
        population=population if rubric.rubric.gold.scope == "pool" else "",
        classes=examples.classes_for(gold, rubric.rubric),
    )
    ranking, sealed = split(gold, rubric)
    RoundGold.objects.bulk_create(
        RoundGold(round=contest, gold=one, pool=pool, group=examples.group_of(one))
        for pool, members in ((Pool.RANKING, ranking), (Pool.SEALED, sealed))
        for one in members
    )
    for version in dict.fromkeys(versions):
        Candidate.objects.create(round=contest, version=version)
        _ask(contest, version, ranking)
    # With no ranking gold, no answer would ever move the round on.
    owe(ADVANCE, [contest.pk], project=rubric.project_id)
    return contest


@transaction.atomic
def advance(round_id: int) -> None:
    contest = Round.objects.select_for_update().get(pk=round_id)
    if awaited(ADVANCE, contest.pk):
        return
    if contest.state == Round.State.RANKING:
        _open_sealed_pool(_Papers(contest))
    elif contest.state == Round.State.SEALED:
        _certify(_Papers(contest))


class _Papers:
    """A round's frozen gold and the answers to it, lined up for the statistics."""

    def __init__(self, contest: Round) -> None:
        self.round = contest
        self.terms = examples.terms_for(contest.rubric.rubric, contest.classes)
        rows = contest.gold.select_related("gold__episode", "gold__judgment").order_by("pk")
        self._rows = list(rows)
        self._votes = {
            (judgment.judge, judgment.episode_id): examples.vote(judgment)
            for judgment in answers_for(ADVANCE, contest.pk)
        }
        entries = contest.candidates.select_related("version").defer("version__weights")
        self.candidates = list(entries.order_by("pk"))

    def gold(self, *among: Pool) -> list[Gold]:
        return [row.gold for row in self._rows if row.pool in among]

    def examples(self, pool: Pool) -> list[pools.Example]:
        rows = (row for row in self._rows if row.pool == pool)
        return [examples.example(row.gold, row.group, self.round.rubric) for row in rows]

    def answers(self, pool: Pool) -> dict[str, list[pools.Answer]]:
        """By version, for the candidates that are still in."""
        names = (entry.version.digest for entry in self.candidates if not entry.failed_bars)
        gold = self.gold(pool)
        return {name: [self._votes[name, one.episode_id] for one in gold] for name in names}


def _open_sealed_pool(papers: _Papers) -> None:
    contest, bars = papers.round, examples.bars_for(papers.round.rubric.rubric)
    ranking, answers = papers.examples(Pool.RANKING), papers.answers(Pool.RANKING)
    for entry in papers.candidates:
        scorecard = score(ranking, answers[entry.version.digest], papers.terms)
        entry.scorecard = scorecard.model_dump(mode="json")
        entry.failed_bars = failed_bars(scorecard, bars)
        entry.save()

    contest.rubric.project.lock()
    admitted = [entry.version for entry in papers.candidates if not entry.failed_bars]
    if not admitted:
        _close(papers, Round.State.NOBODY_QUALIFIED)
    elif contest.gold.filter(pool=Pool.SEALED, gold__placement__pool=Pool.RETIRED).exists():
        _close(papers, Round.State.GOLD_SPENT)
    else:
        retire(papers.gold(Pool.SEALED))
        for version in admitted:
            _ask(contest, version, papers.gold(Pool.SEALED))
        contest.state = Round.State.SEALED
        contest.save()


def _certify(papers: _Papers) -> None:
    sealed = papers.examples(Pool.SEALED)
    order = order_sets(
        papers.examples(Pool.RANKING), papers.answers(Pool.RANKING), sealed, papers.terms
    )
    certificate = certify(order, sealed, papers.answers(Pool.SEALED), papers.terms)
    if certificate is None:
        _close(papers, Round.State.NOBODY_QUALIFIED)
        return
    panel = Panel.objects.create(round=papers.round, content=certificate.model_dump(mode="json"))
    Seat.objects.bulk_create(
        Seat(panel=panel, version=entry.version)
        for entry in papers.candidates
        if entry.version.digest in certificate.members
    )
    _close(papers, Round.State.CERTIFIED, certificate)


def _close(papers: _Papers, state: Round.State, certificate: Certificate | None = None) -> None:
    """Record the round. One that certifies nobody is on the record too, so retries show."""
    contest, gold = papers.round, papers.gold(Pool.RANKING, Pool.SEALED)
    result = {
        "result": state.value,
        "rubric_terms": contest.rubric.terms,
        "terms": {**asdict(papers.terms), "classes": contest.classes},
        "population": contest.population or None,
        "gold": {
            "ranking": len(papers.gold(Pool.RANKING)),
            "sealed": len(papers.gold(Pool.SEALED)),
            "opened": contest.state == Round.State.SEALED,
            "sources": sorted({one.judgment.source for one in gold}),
            "labelling": dict(Counter(one.agreement for one in gold)),
        },
        "candidates": [
            {**as_recorded(entry.version), "failed_bars": entry.failed_bars}
            for entry in papers.candidates
        ],
        "panel": certificate and certificate.model_dump(mode="json"),
    }
    kind = "certificate" if certificate else "round"
    contest.state = state
    contest.record = append(
        project=contest.rubric.project,
        kind=kind,
        subjects=[Subject(kind, digest(result))],
        predicate=result,
        cites=[contest.rubric.record, *Record.objects.filter(pk__in={g.freeze_id for g in gold})],
    )
    contest.save()


def _ask(contest: Round, version: EvaluatorVersion, gold: Sequence[Gold]) -> None:
    episodes = [one.episode for one in gold]
    ask(version, episodes, rubric=contest.rubric, then=ADVANCE, subject=contest.pk)
