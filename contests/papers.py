"""A round's frozen gold and the answers to it, lined up for the statistics."""

from collections.abc import Sequence
from functools import cached_property

from contests import examples
from contests.models import Candidate, Round, RoundGold
from contests.statistics import pools
from judgments.queries import answers_for
from reviews.models import Gold, Pool

ADVANCE = "contests.tasks.advance"
FINISH_RUN = "contests.tasks.finish_run"


class Papers:
    def __init__(self, contest: Round) -> None:
        self.round = contest
        self.terms = examples.terms_for(contest.rubric.rubric, contest.classes, contest.seats)

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The scored entries that stand."""
        entries = self.round.candidates.filter(state=Candidate.State.SCORED, withdrawn=False)
        return list(entries.select_related("version").defer("version__weights").order_by("pk"))

    @property
    def admitted(self) -> list[Candidate]:
        return [entry for entry in self.candidates if not entry.failed_bars]

    def gold(self, *among: Pool) -> list[Gold]:
        return [row.gold for row in self._rows if row.pool in among]

    def examples(self, pool: Pool) -> list[pools.Example]:
        rows = (row for row in self._rows if row.pool == pool)
        return [examples.example(row.gold, row.group, self.round.rubric) for row in rows]

    def answers(self, pool: Pool) -> dict[str, list[pools.Answer]]:
        """By version, for the candidates that are still in."""
        return {entry.version.digest: self.answers_of(entry, pool) for entry in self.admitted}

    def answers_of(self, entry: Candidate, pool: Pool) -> list[pools.Answer]:
        asked = (FINISH_RUN, entry.pk) if pool == Pool.RANKING else (ADVANCE, self.round.pk)
        said = {
            one.episode_id: one for one in answers_for(*asked).filter(judge=entry.version.digest)
        }
        return [examples.vote(said[one.episode_id]) for one in self.gold(pool)]

    @cached_property
    def _rows(self) -> Sequence[RoundGold]:
        rows = self.round.gold.select_related("gold__episode", "gold__judgment")
        return list(rows.order_by("pk"))
