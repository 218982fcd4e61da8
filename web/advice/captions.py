"""A caption audit's advice on a batch, by episode and against the experts."""

import json
from collections import Counter
from collections.abc import Sequence

from django.db.models import Exists, F, FloatField, OuterRef, QuerySet, TextField
from django.db.models.functions import Cast

from batches.advice import Ranking
from batches.models import AdviceSummary
from episodes.models import Episode
from evaluators.captions import Agreement, Aspect, EpisodeDefects, agreement
from exports.advice_files import defects_in
from judgments.models import Judgment
from reviews.models import Exposure
from reviews.queries import settled_reviews
from rubrics.answers import Answer
from rubrics.models import RubricVersion
from web.advice.uuids import digits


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


def against_experts(advice: Ranking, rubric: RubricVersion) -> dict[Aspect, Agreement]:
    """On settled episodes. An expert who had read advice is no test of it; an error is a miss."""
    seen = Exposure.objects.alias(seer=digits(F("person__public_id"))).filter(
        episode=OuterRef("episode"),
        at__lte=OuterRef("outcome__created_at"),
        seer=digits(OuterRef("outcome__judge")),
    )
    settled = settled_reviews(rubric)
    words = settled.order_by("outcome").values_list(
        "episode", Exists(seen), _spans("outcome__content")
    )
    final = {episode: (swayed, spans) for episode, swayed, spans in words}
    audits = advice.summaries.filter(episode__in=settled.values("episode")).order_by()
    said = audits.values_list("episode", "captions", _spans("judgment__content"))
    # Most answers call every caption right, so few are unlike any other.
    alike = Counter(
        (captions, audit, final[episode][1])
        for episode, captions, audit in said
        if episode in final and not final[episode][0]
    )
    return agreement(
        ((captions, _saying(audit), _saying(word)) for captions, audit, word in alike),
        weights=alike.values(),
    )


def _spans(content: str) -> Cast:
    return Cast(F(f"{content}__spans"), TextField())


def _saying(spans: str | None) -> Answer:
    return Answer(verdict="abstain", spans=json.loads(spans or "[]"))
