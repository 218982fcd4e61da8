"""A round's frozen gold and the answers to it, lined up for the statistics."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from django.db.models import Exists, OuterRef, QuerySet

from contests import examples
from contests.models import Candidate, Round, RoundGold
from contests.statistics import pools
from contests.statistics.consensus import ERROR
from episodes.models import Episode
from evaluators.actions import ask
from jobs.prepared import fetched
from judgments.models import OUR_FAULTS, Judgment
from judgments.queries import answers_for, assignments_for
from records.chunking import chunks
from reviews.models import Gold, Pool

ADVANCE = "round.advance"
FINISH_RUN = "entry.score"


def ask_about_sealed(entry: Candidate, episodes: Sequence[Episode], contest: Round) -> None:
    rubric, within = contest.rubric, contest.time_for(entry.version)
    ask(entry.version, episodes, rubric=rubric, then=ADVANCE, subject=contest.pk, within=within)


class RoundAnswers:
    def __init__(self, contest: Round, *, light: bool = False, loaded: Iterable[Gold] = ()) -> None:
        """`light` leaves unread what only judging an episode needs. `loaded` is not read again."""
        self.round, self._light, self._loaded = contest, light, {one.pk: one for one in loaded}
        self.terms = examples.terms_for(contest.rubric.definition, contest.classes, contest.seats)
        self._faults: dict[Pool, list[Judgment]] = {}

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The scored entries that stand."""
        entries = self.round.candidates.filter(state=Candidate.State.SCORED, withdrawn=False)
        return list(entries.select_related("version").defer("version__weights").order_by("pk"))

    @property
    def admitted(self) -> list[Candidate]:
        return [entry for entry in self.candidates if not entry.failed_bars]

    def frozen(self, *among: Pool) -> list[Gold]:
        """All the gold that the round froze in these pools."""
        return [row.gold for row in self._rows if row.pool in among]

    def gold(self, pool: Pool) -> list[Gold]:
        """The gold that counts: what we could show to every candidate."""
        return [row.gold for row in self._counted(pool)]

    def examples(self, pool: Pool, *, whole: bool = False) -> list[pools.Example]:
        """Of the gold that counts or, with `whole`, of all that was frozen."""
        rows = [row for row in self._rows if row.pool == pool] if whole else self._counted(pool)
        return [examples.example(row.gold, row.group, self.round.rubric) for row in rows]

    def answers(self, pool: Pool) -> dict[str, list[pools.Answer]]:
        """By version, for the candidates that are still in."""
        return {entry.version.digest: self.answers_of(entry, pool) for entry in self.admitted}

    def answers_of(self, entry: Candidate, pool: Pool) -> list[pools.Answer]:
        """An entry's answers, in the gold's order. One that never came counts as a failed call."""
        asked = (FINISH_RUN, entry.pk) if pool == Pool.RANKING else (ADVANCE, self.round.pk)
        rows = answers_for(*asked).filter(judge=entry.version.digest)
        said = {
            row[0]: examples.stored_vote(*row[1:])
            for row in rows.values_list("episode", *examples.OF_A_VOTE)
        }
        return [said.get(one.episode_id, pools.Answer(ERROR)) for one in self.gold(pool)]

    def faults(self, pool: Pool) -> list[Judgment]:
        """The answers that a fault of ours stands in for, and that were not asked for again."""
        if pool not in self._faults:
            self._faults[pool] = list(self._find_faults(pool).select_related("episode"))
        return self._faults[pool]

    def _find_faults(self, pool: Pool) -> QuerySet[Judgment]:
        failed = Judgment.objects.filter(error__in=OUR_FAULTS)
        if pool == Pool.RANKING:
            entries = [entry.pk for entry in self.candidates]
            return failed.filter(assignment__then=FINISH_RUN, assignment__subject__in=entries)
        again = assignments_for(ADVANCE, self.round.pk).filter(
            judge=OuterRef("judge"), episode=OuterRef("episode"), pk__gt=OuterRef("assignment")
        )
        return failed.filter(
            ~Exists(again),
            assignment__then=ADVANCE,
            assignment__subject=self.round.pk,
            judge__in=[entry.version.digest for entry in self.admitted],
        )

    def _counted(self, pool: Pool) -> list[RoundGold]:
        rows = [row for row in self._rows if row.pool == pool]
        unserved = {one.episode_id for one in self.faults(pool)} if rows else ()
        return [row for row in rows if row.gold.episode_id not in unserved] if unserved else rows

    @cached_property
    def _rows(self) -> Sequence[RoundGold]:
        rows = fetched(self.round.gold.order_by("pk"))
        unread = Gold.objects.select_related("episode", "judgment")
        unread = unread.defer(*examples.UNREAD) if self._light else unread
        gold = dict(self._loaded)
        for ids in chunks(sorted({row.gold_id for row in rows} - gold.keys())):
            gold |= {one.pk: one for one in fetched(unread.filter(pk__in=ids))}
        for row in rows:
            row.gold = gold[row.gold_id]
        return rows
