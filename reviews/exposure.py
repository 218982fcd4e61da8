"""Who has seen advice. Their word still decides an episode, but cannot test an evaluator."""

from collections.abc import Iterable, Sequence

from accounts.models import User
from judgments.models import Judgment, Source
from reviews.models import Exposure
from reviews.queries import judgments_of


def expose(person: User, episodes: Iterable[int]) -> None:
    rows = (Exposure(person=person, episode_id=episode) for episode in episodes)
    Exposure.objects.bulk_create(rows, ignore_conflicts=True, batch_size=1000)


def advised(judgments: Sequence[Judgment], *, importer: User | None) -> set[int]:
    """Those in which someone who had seen advice had a say. A label file is its importer's word."""
    rows = Exposure.objects.filter(episode__project=judgments[0].rubric.project_id)
    since = {
        (episode, str(person)): at
        for episode, person, at in rows.values_list("episode", "person__public_id", "at")
    }
    exposed = {episode for episode, _ in since}

    def had_seen(said: Judgment) -> bool:
        vouches = importer and str(importer.public_id)
        at = since.get((said.episode_id, vouches if said.source == Source.IMPORT else said.judge))
        return at is not None and at <= said.created_at

    return {
        word.pk
        for word in judgments
        if word.episode_id in exposed and any(map(had_seen, _behind(word)))
    }


def _behind(word: Judgment) -> list[Judgment]:
    review = word.settles.first()
    return [word, *(judgments_of(review) if review else ())]
