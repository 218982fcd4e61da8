"""A caption audit's advice on a batch, by episode and against the experts."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from django.db.models import (
    Exists,
    F,
    FloatField,
    OuterRef,
    QuerySet,
    TextField,
)
from django.db.models.functions import Cast

from batches.advice import Ranking
from batches.models import AdviceSummary
from episodes.models import Episode
from evaluators.captions import Agreement, Aspect, EpisodeDefects, agreement
from exports.advice_files import defects_in
from jobs.planning import among
from judgments.models import Judgment
from records.chunking import chunks
from reviews.models import Exposure
from reviews.queries import settled_reviews
from rubrics.answers import Answer
from rubrics.models import RubricVersion
from web.advice.uuids import digits

# Of episodes, each of which has several captions.
MOST_COMPARED = 1000
AT_ONCE = 600


def worst_captioned(advice: Ranking) -> QuerySet[AdviceSummary, int]:
    """The judgments' ids, in the order of `defects_in`."""
    rate = Cast("flagged", FloatField()) / F("captions")
    summaries = (
        advice.summaries.filter(captions__gt=0)
        .exclude(verdict=AdviceSummary.ERROR)
        .order_by(rate.desc(), "-flagged", "sort_key")
    )
    return summaries.values_list("pk", flat=True)


def defects_on(ids: Sequence[int]) -> list[EpisodeDefects[Episode]]:
    said = Judgment.objects.select_related("episode").in_bulk(ids)
    return defects_in(said[pk] for pk in ids)


def against_experts(advice: Ranking, rubric: RubricVersion) -> tuple[dict[Aspect, Agreement], bool]:
    """On settled episodes, and whether only on the latest. An error is a miss."""
    words = settled_reviews(rubric).values_list("episode", "outcome")
    final = sorted(dict(sorted(words)).values(), reverse=True)
    found = (row for some in chunks(final, AT_ONCE) for row in _compared(some, advice))
    rows = list(islice(found, MOST_COMPARED + 1))
    # Most answers call every caption right, so few are unlike any other.
    alike = Counter(rows[:MOST_COMPARED])
    pairs = ((captions, _saying(audit), _saying(word)) for captions, audit, word in alike)
    return agreement(pairs, weights=alike.values()), len(rows) > MOST_COMPARED


def _compared(words: Sequence[int], advice: Ranking) -> list[tuple[int, str | None, str | None]]:
    """For each of these judgments, newest first: the captions, the audit's spans and its own.

    An expert who had read advice is no test of it, and nor is a word on no caption.
    """
    seen = Exposure.objects.alias(seer=digits(F("person__public_id"))).filter(
        episode=OuterRef("episode"), at__lte=OuterRef("created_at"), seer=digits(OuterRef("judge"))
    )
    blind = Judgment.objects.filter(~Exists(seen), pk__in=words).order_by("-pk")
    said = {
        one: spans
        for one, spans in blind.values_list("episode", _spans("content"))
        if spans not in (None, "[]")
    }
    tries = AdviceSummary.objects.filter(episode__in=said)
    audits = among(advice.summaries, tries.values("pk"))
    heard = {
        episode: (captions, spans)
        for episode, captions, spans in audits.values_list(
            "episode", "captions", _spans("judgment__content")
        )
    }
    return [(*heard[episode], spans) for episode, spans in said.items() if episode in heard]


def _spans(content: str) -> Cast:
    return Cast(F(f"{content}__spans"), TextField())


def _saying(spans: str | None) -> Answer:
    return Answer(verdict="abstain", spans=json.loads(spans or "[]"))
