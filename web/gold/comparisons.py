"""Experts' judgments of one episode, side by side. Only settled reviews are read."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import F, QuerySet

from judgments.models import Judgment, Source
from reviews.experts import names_of
from reviews.labels import importer_of
from reviews.models import Agreement, Gold, Review
from reviews.opinions import Opinion, read_opinions
from reviews.queries import SETTLE, current_gold, settled_reviews
from rubrics.answers import Answer
from rubrics.models import RubricVersion
from web.footage import Footage, footage_of


@dataclass(frozen=True)
class Said:
    who: str
    answer: Answer
    seconds: float | None
    stands: bool


@dataclass(frozen=True)
class Comparison:
    footage: Footage
    agreement: Agreement
    said: list[Said]
    gold: Gold | None


def opinions_by_review(rubric: RubricVersion) -> dict[int, tuple[Opinion, ...]]:
    """The judgments, in order, of each settled review that had more than one."""
    several = settled_reviews(rubric).exclude(agreement=Agreement.SINGLE).exclude(opinions="")
    return {review: read_opinions(text) for review, text in several.values_list("pk", "opinions")}


def compare_reviews(review_ids: Iterable[int], rubric: RubricVersion) -> list[Comparison]:
    chosen = settled_reviews(rubric).filter(pk__in=review_ids)
    reviews, heard = list(chosen.select_related("episode").order_by("-pk")), _heard_in(chosen)
    episodes = [review.episode for review in reviews]
    footage, names = footage_of(episodes), names_of([j for some in heard.values() for j in some])
    gold = {one.episode_id: one for one in current_gold(rubric).filter(episode__in=episodes)}
    return [
        Comparison(
            footage[review.episode_id],
            Agreement(review.agreement),
            [_said(one, names, review.outcome_id) for one in heard[review.pk]],
            gold.get(review.episode_id),
        )
        for review in reviews
    ]


def compare_gold(gold: Gold) -> Comparison:
    """A label or a correction stands alone."""
    heard = _heard_in(Review.objects.filter(outcome=gold.judgment))
    judgments = next(iter(heard.values()), [gold.judgment])
    names = names_of(judgments)
    return Comparison(
        footage_of([gold.episode])[gold.episode_id],
        Agreement(gold.agreement),
        [_said(one, names, gold.judgment_id) for one in judgments],
        gold=None,
    )


def _judgments_in(reviews: QuerySet[Review]) -> QuerySet[Judgment]:
    return Judgment.objects.filter(
        assignment__then=SETTLE, assignment__subject__in=reviews.values("pk")
    ).order_by("pk")


def _heard_in(reviews: QuerySet[Review]) -> dict[int, list[Judgment]]:
    heard: dict[int, list[Judgment]] = defaultdict(list)
    for judgment in _judgments_in(reviews).annotate(review=F("assignment__subject")):
        heard[judgment.review].append(judgment)
    return dict(heard)


def _said(judgment: Judgment, names: dict[str, str], outcome_id: int | None) -> Said:
    is_import = judgment.source == Source.IMPORT
    who = importer_of(judgment.judge).capitalize() if is_import else names[judgment.judge]
    return Said(who, judgment.answer, judgment.seconds, stands=judgment.pk == outcome_id)
