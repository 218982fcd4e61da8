"""Which of a project's episodes each row of a label file means. Batches often share names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, QuerySet

from accounts.models import Project
from batches.models import Intake
from batches.queries import batches_of
from batches.states import CURRENT
from episodes.models import Episode
from inputs.errors import suggestion
from inputs.tables import Row
from judgments.models import Judgment, Source
from records.chunking import chunks
from reviews.label_names import ensure_never_here, remember
from reviews.labels import LabelFile, grouped, is_pinned, loosely
from reviews.labels.marks import VIDEO
from reviews.labels.names import path_ends, without_extension
from reviews.models import LabelRow
from reviews.queries import queue_of

ADD_A_COLUMN = "Add the digest column that `keepset queue` prints, or a batch column."
# A file that repeats this share of an earlier one of its name is taken for a later edition of it.
REPEATED_SHARE = 0.9


class Known(NamedTuple):
    """An episode, with no more than naming it takes."""

    pk: int
    digest: str
    name: str
    root: str
    aliases: list[str] | None


FIELDS = ("pk", "digest", "name", "root", "description__aliases")


def place(
    labels: LabelFile, project: Project, *, current_names: bool = False
) -> tuple[LabelFile, set[str]]:
    """The file with its rows under their episodes' digests, and the names that none of them has.

    It stores whom bare names meant.
    """
    finder = _Finder(labels, project)
    bare = [key for key, rows in labels.rows.items() if not is_pinned(rows[0])]
    earlier = {} if current_names else finder.earlier(bare)
    others = {key for key in bare if key not in earlier and not finder.named(key)}
    if labels.is_exact or len(others) == len(labels.rows):
        others = set()
    elif others and not current_names:
        ensure_never_here(labels, others, finder.episodes(), project)
    labels, bare = labels.without(others), [key for key in bare if key not in others]
    meant = {key: finder.by_name(key, earlier.get(key)) for key in bare}
    remember(
        labels,
        {
            key: (earlier[key].name if key in earlier else one.name, one.pk, one.root)
            for key, one in meant.items()
        },
    )
    meant |= {key: finder.by_pin(key) for key in labels.rows if key not in meant}
    return _under(labels, {key: meant[key].digest for key in labels.rows}), others


def split(
    labels: LabelFile | None, episodes: Sequence[Episode], *, name: str, standard: str
) -> tuple[LabelFile | None, LabelFile | None]:
    """A dataset's label file as its own labels, by name, and answers to the queue, by digest.

    A row is an answer if its digest or batch names an episode of another dataset, or one that
    came with no label and is being judged by this standard already. `name` is that of the batch
    which the dataset makes.
    """
    if labels is None:
        return None, None
    project, ours = episodes[0].project, {one.pk: one for one in episodes}
    finder = _Finder(labels, project, incoming=(name, episodes))
    pinned = {key: finder.by_pin(key) for key, rows in labels.rows.items() if is_pinned(rows[0])}
    judged = Intake.objects.filter(CURRENT, rubric__project=project, rubric__standard=standard)
    given = Judgment.objects.filter(
        episode=OuterRef("episode"),
        rubric__standard=standard,
        source=Source.IMPORT,
        assignment=None,
    )
    judged = judged.filter(~Exists(given))
    begun = set(judged.values_list("episode", flat=True)) if pinned else set()
    answers = {
        key: one.digest for key, one in pinned.items() if one.pk in begun or one.pk not in ours
    }
    own = {key: pinned[key].name if key in pinned else key for key in labels.rows}
    own = {key: now for key, now in own.items() if key not in answers}
    return _under(labels, own) if own else None, _under(labels, answers) if answers else None


def _under(labels: LabelFile, keys: dict[str, str]) -> LabelFile:
    rows = grouped((new, row) for old, new in keys.items() for row in labels.rows[old])
    return replace(labels, rows=rows)


class _Names:
    def __init__(self, episodes: Iterable[Known]) -> None:
        self.exact: dict[str, list[Known]] = defaultdict(list)
        self.loose: dict[str, list[Known]] = defaultdict(list)
        for one in {one.pk: one for one in episodes}.values():
            self.exact[one.name].append(one)
            for form in set(map(loosely, (one.name, *(one.aliases or ())))):
                self.loose[form].append(one)

    def find(self, given: str) -> list[Known]:
        # The quote is what keeps a spreadsheet from running a name as a formula.
        for name in (given, given.removeprefix("'")):
            if found := self.exact.get(name) or self.loose.get(loosely(name)):
                return found
        return []

    @cached_property
    def by_path(self) -> dict[str, list[Known]]:
        found = defaultdict(list)
        for one in (one for same in self.exact.values() for one in same):
            for end in path_ends(f"{one.root}/{one.name}"):
                found[end].append(one)
        return found


class _Finder:
    def __init__(
        self,
        labels: LabelFile,
        project: Project,
        incoming: tuple[str, Sequence[Episode]] = ("", ()),
    ) -> None:
        self.labels, self.project = labels, project
        self.incoming_name, self.incoming = incoming
        self._batches: dict[str, _Names] = {}

    def by_pin(self, key: str) -> Known:
        row = self.labels.rows[key][0]
        return self._by_digest(row) if row["digest"] else self._by_batch(row)

    def named(self, key: str) -> list[Known]:
        found = self._current.find(key)
        if not found and self.labels.rows[key][0][VIDEO]:
            return self._current.by_path.get(without_extension(key), [])
        return found

    def episodes(self) -> list[Episode]:
        return list(self._current_episodes.only("name", "root", "streams"))

    def by_name(self, key: str, earlier: LabelRow | None) -> Known:
        """The only episode of that name, or the only one that waits, or the one it meant before."""
        row = self.labels.rows[key][0]
        found = self.named(key)
        likely = found if len(found) < 2 else [one for one in found if one.pk in self._waiting]
        if earlier:
            [before] = _known(Episode.objects.filter(pk=earlier.episode_id))
            if earlier.file == self.labels.sha256 or likely in ([], [before]):
                return before
            raise row.error(
                f"an earlier edition of this file gave {key!r} for another episode than the one "
                f"that it would mean now. {ADD_A_COLUMN} If the file names the episodes as they "
                "are now, say so with --current-names."
            )
        if len(likely) == 1:
            return likely[0]
        raise self._unclear(row, found, self._current, "")

    def earlier(self, keys: Sequence[str]) -> dict[str, LabelRow]:
        """Whose these rows were, in this very file or in an earlier edition of it."""
        if not keys:
            return {}
        by_name = {one.name: key for key in keys for one in self.named(key)}
        by_name |= {key: key for key in keys}
        stored = LabelRow.objects.filter(episode__project=self.project).order_by("given_at")
        named = stored.filter(file_name=self.labels.name)
        sizes = dict(named.order_by().values_list("file").annotate(Count("pk")))
        rows = [(by_name[row.name], row) for row in named if row.name in by_name]
        repeats = Counter(row.file for key, row in rows if row.said == self.labels.said(key))
        editions = {
            file for file, count in repeats.items() if count >= REPEATED_SHARE * sizes[file]
        }
        same = (row for row in stored.filter(file=self.labels.sha256) if row.name in by_name)
        found = {key: row for key, row in rows if row.file in editions}
        return found | {by_name[row.name]: row for row in same}

    def _by_digest(self, row: Row) -> Known:
        if not (one := self._digests.get(row["digest"].lower())):
            raise row.error(
                f"the project {self.project.name} has no episode with the digest {row['digest']}."
            )
        if not self._may_be_called(one, row["episode"]):
            raise row.error(
                f"the digest is that of {one.name}, but the row names {row['episode']!r}. "
                "Were some columns sorted without the others?"
            )
        return one

    def _may_be_called(self, one: Known, given: str) -> bool:
        if _Names([one]).find(given):
            return True
        former = Episode.objects.filter(pk=one.pk).values_list("former_places__name", flat=True)
        if _Names([one._replace(aliases=list(filter(None, former)))]).find(given):
            return True
        # A spreadsheet rewrites a name that looks like a date, a time or a long number.
        return bool(re.fullmatch(r"[\d\s.:/T-]+", one.name)) and not self._current.find(given)

    def _by_batch(self, row: Row) -> Known:
        if row["batch"] not in self._batches:
            self._batches[row["batch"]] = self._names_in_batch(row)
        names = self._batches[row["batch"]]
        if len(found := names.find(row["episode"])) == 1:
            return found[0]
        raise self._unclear(row, found, names, f" in the batch {row['batch']}")

    def _names_in_batch(self, row: Row) -> _Names:
        given = {row["batch"], row["batch"].removeprefix("'")}
        batches = list(batches_of(self.project))
        meant = [one for one in batches if given & {one.name, str(one.public_id)}]
        episodes = _known(self.project.episodes.filter(intakes__batch__in=meant))
        if self.incoming_name in given:
            for some in chunks(one.pk for one in self.incoming):
                episodes += _known(Episode.objects.filter(pk__in=some))
        elif not meant:
            known = filter(None, [self.incoming_name, *(one.name for one in batches)])
            raise row.error(
                f"no batch is named {row['batch']!r}.{suggestion(row['batch'], known)} "
                "If the column means something else, rename it."
            )
        return _Names(episodes)

    def _unclear(self, row: Row, found: Sequence[Known], among: _Names, where: str) -> Exception:
        given = row["episode"]
        if not found:
            return row.error(
                f"no episode{where} is named {given!r}.{suggestion(given, among.exact)}"
            )
        first, second = (f"{one.name} in {one.root}" for one in found[:2])
        return row.error(f"{given!r} could be {first} or {second}. {ADD_A_COLUMN}")

    @cached_property
    def _digests(self) -> dict[str, Known]:
        given = {rows[0]["digest"].lower() for rows in self.labels.rows.values()}
        episodes = (self.project.episodes.filter(digest__in=some) for some in chunks(given))
        return {one.digest: one for some in episodes for one in _known(some)}

    @cached_property
    def _current(self) -> _Names:
        return _Names(_known(self._current_episodes))

    @property
    def _current_episodes(self) -> QuerySet[Episode]:
        intakes = Intake.objects.filter(CURRENT, rubric__project=self.project)
        return Episode.objects.filter(pk__in=intakes.values("episode"))

    @cached_property
    def _waiting(self) -> set[int]:
        return set(queue_of(self.project).values_list("episode", flat=True))


def _known(episodes: QuerySet[Episode]) -> list[Known]:
    return list(map(Known._make, episodes.order_by("pk").values_list(*FIELDS)))
