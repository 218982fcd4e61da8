"""Who has seen advice. Their word still decides an episode, but cannot test an evaluator."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from accounts.models import User
from episodes.lineage import contents_in_lineage, firsts_in
from jobs.inserting import insert_for_each
from judgments.models import Judgment, Source
from records.chunking import chunks
from reviews.models import Exposure, Review
from reviews.queries import SETTLE


def unseen(person: User, rows: QuerySet[Any]) -> QuerySet[Any]:
    """Of rows that each have an `episode`."""
    return rows.filter(~Exists(Exposure.objects.filter(person=person, episode=OuterRef("episode"))))


def expose_all(person: User, rows: QuerySet[Any]) -> None:
    # Asked first, so that reading again takes no write lock.
    if (new := unseen(person, rows)).exists():
        insert_for_each(new, Exposure, person=person.pk, episode=F("episode"), at=timezone.now())


def advised(judgments: Sequence[Judgment], *, importer: User | None) -> set[int]:
    """Those in which someone who had seen advice had a say. A label file is its importer's word."""
    rows = Exposure.objects.filter(episode__project=judgments[0].rubric.project_id)
    # By recording, since a new name, instruction or fix makes nobody forget. The earliest stands.
    seen = rows.order_by("-at").values_list("episode__content", "person__public_id", "at")
    since = {(content, str(person)): at for content, person, at in seen}
    exposed = {content for content, _ in since}
    if not exposed:
        return set()
    linked = firsts_in(judgments[0].rubric.project_id)
    related = linked.keys() | linked.values()
    recordings = {
        one.pk: contents_in_lineage(one) if one.pk in related else {one.content}
        for one in (word.episode for word in judgments)
    }

    def had_seen(said: Judgment) -> bool:
        person = _person_behind(said, importer)
        times = (since.get((content, person)) for content in recordings[said.episode_id])
        return any(at is not None and at <= said.created_at for at in times)

    doubtful = [word for word in judgments if recordings[word.episode_id] & exposed]
    return {word for word, said in _behind(doubtful) if had_seen(said)}


def _person_behind(said: Judgment, importer: User | None) -> str:
    """Empty for a label that is vouched to be blind."""
    if said.source != Source.IMPORT:
        return said.judge
    if said.assignment:
        return said.assignment.judge
    return str(importer.public_id) if importer else ""


def _behind(words: Sequence[Judgment]) -> Iterator[tuple[int, Judgment]]:
    """Each one's id with itself, and with each judgment of the first review that it settled."""
    yield from ((word.pk, word) for word in words)
    for some in chunks([word.pk for word in words]):
        firsts = (
            Review.objects.filter(outcome__in=some).order_by("-pk").values_list("outcome", "pk")
        )
        settles = {review: word for word, review in dict(firsts).items()}
        heard = Judgment.objects.filter(assignment__then=SETTLE, assignment__subject__in=settles)
        for said in heard.annotate(review=F("assignment__subject")).defer("content"):
            yield settles[said.review], said
