"""Where a model reads an expert's notes as pointing to another verdict."""

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from accounts.models import Project
from evaluators.models import Proposal
from judgments.models import Source
from reviews.experts import names_of
from reviews.models import Review
from reviews.queries import SETTLE, current_gold, settled_reviews
from rubrics.queries import rubric_in_use


def proposals_in(project: Project) -> QuerySet[Proposal]:
    """The proposals on settled reviews. Nobody sees votes while an episode is pending."""
    if not (rubric := rubric_in_use(project)):
        return Proposal.objects.none()
    settled = settled_reviews(rubric)
    heard = Q(
        judgment__assignment__then=SETTLE, judgment__assignment__subject__in=settled.values("pk")
    )
    pending = Review.objects.filter(
        episode=OuterRef("judgment__episode"), outcome=None, withdrawn=False
    )
    labelled = Q(
        judgment__source=Source.IMPORT,
        judgment__rubric__project=project,
        judgment__rubric__standard=rubric.standard,
    ) & ~Exists(pending)
    gold = current_gold(rubric).filter(episode=OuterRef("judgment__episode"))
    return (
        Proposal.objects.filter(heard | labelled | Q(judgment__in=settled.values("outcome")))
        .exclude(points_to="")
        .annotate(gold_id=Subquery(gold.values("pk")))
        .select_related("judgment__episode")
        .order_by("-pk")
    )


def with_experts(proposals: list[Proposal]) -> list[tuple[Proposal, str]]:
    names = names_of(one.judgment for one in proposals)
    return [(one, names.get(one.judgment.judge, "A label file")) for one in proposals]
