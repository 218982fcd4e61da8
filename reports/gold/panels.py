"""Experts' judgments of one episode, side by side. Only settled reviews are read."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import F, QuerySet

from accounts.models import User
from judgments.models import Judgment, Source
from reports.footage import Footage, footage_of
from reviews.models import Agreement, Gold, Review
from reviews.queries import SETTLE, current_gold
from rubrics.answers import Answer
from rubrics.models import RubricVersion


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


def settled_reviews(rubric: RubricVersion) -> QuerySet[Review]:
    """An episode that has gone back to experts is pending again, whatever was settled before."""
    reviews = Review.objects.filter(
        rubric__project=rubric.project_id, rubric__standard=rubric.standard
    )
    pending = reviews.filter(outcome=None, withdrawn=False)
    return reviews.exclude(outcome=None).exclude(episode__in=pending.values("episode"))


def panels_of(rubric: RubricVersion) -> dict[int, list[Judgment]]:
    """The judgments, in order, of each settled review that had more than one."""
    return _heard_in(settled_reviews(rubric).exclude(agreement=Agreement.SINGLE))


def compare_reviews(review_ids: Iterable[int], rubric: RubricVersion) -> list[Comparison]:
    chosen = settled_reviews(rubric).filter(pk__in=review_ids)
    reviews, heard = list(chosen.select_related("episode").order_by("-pk")), _heard_in(chosen)
    episodes = [review.episode for review in reviews]
    footage, names = footage_of(episodes), _names([j for some in heard.values() for j in some])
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
    names = _names(judgments)
    return Comparison(
        footage_of([gold.episode])[gold.episode_id],
        Agreement(gold.agreement),
        [_said(one, names, gold.judgment_id) for one in judgments],
        gold=None,
    )


def _heard_in(reviews: QuerySet[Review]) -> dict[int, list[Judgment]]:
    found = Judgment.objects.filter(
        assignment__then=SETTLE, assignment__subject__in=reviews.values("pk")
    )
    heard: dict[int, list[Judgment]] = defaultdict(list)
    for judgment in found.annotate(review=F("assignment__subject")).order_by("pk"):
        heard[judgment.review].append(judgment)
    return dict(heard)


def _names(judgments: Sequence[Judgment]) -> dict[str, str]:
    ids = {one.judge for one in judgments if one.source == Source.EXPERT}
    return {str(user.public_id): user.username for user in User.objects.filter(public_id__in=ids)}


def _said(judgment: Judgment, names: dict[str, str], standing: int | None) -> Said:
    who = "Label file" if judgment.source == Source.IMPORT else names[judgment.judge]
    return Said(who, judgment.answer, judgment.seconds, stands=judgment.pk == standing)
