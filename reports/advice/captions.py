"""A caption audit's advice on a batch, by episode and against the experts."""

from collections.abc import Sequence

from batches.advice import Advice
from episodes.models import Episode
from evaluators.captions import Agreement, Aspect, EpisodeDefects, agreement, defect_rates
from judgments.models import Judgment
from reports.gold.panels import settled_reviews
from reviews.models import Exposure
from rubrics.models import RubricVersion


def defects_in(advice: Sequence[Advice]) -> list[EpisodeDefects[Episode]]:
    """An error audited nothing, so it has no rate."""
    audited = (one for one in advice if not one.judgment.error)
    return defect_rates({one.judgment.episode: (_captions(one), one.answer) for one in audited})


def against_experts(advice: Sequence[Advice], rubric: RubricVersion) -> dict[Aspect, Agreement]:
    """On settled episodes. An expert who had read advice is no test of it; an error is a miss."""
    said = Judgment.objects.filter(settles__in=settled_reviews(rubric)).order_by("pk")
    final = {one.episode_id: one for one in said}
    exposures = Exposure.objects.filter(episode__in=said.values("episode"))
    for episode, person, at in exposures.values_list("episode", "person__public_id", "at"):
        word = final.get(episode)
        if word and word.judge == str(person) and at <= word.created_at:
            del final[episode]
    return agreement(
        (_captions(one), one.answer, word.answer)
        for one in advice
        if (word := final.get(one.judgment.episode_id))
    )


def _captions(advice: Advice) -> int:
    return len(advice.judgment.episode.description.get("captions", ()))
