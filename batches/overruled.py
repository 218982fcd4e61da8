"""The answers beneath a ruling. Their tags and captions still count, as it gives only a verdict."""

from batches.facts import Facts
from batches.models import Decision, Intake
from reviews.queries import final_word
from rubrics.answers import Answer


def overruled_answers(intake: Intake) -> list[Answer]:
    """People's last word, or else the votes behind the panel's decision."""
    if word := final_word(intake.episode, intake.rubric):
        return [word.answer]
    # Under any rubric with the same standard, since no panel is asked again about what is ruled.
    by_panel = Decision.objects.filter(
        intake__episode=intake.episode_id,
        intake__rubric__standard=intake.rubric.standard,
        decided_by=Decision.By.PANEL,
        recall=None,
    )
    decision = by_panel.order_by("pk").last()
    return agreeing_answers(Facts(decision.intake), decision.verdict) if decision else []


def agreeing_answers(facts: Facts, verdict: str) -> list[Answer]:
    votes = facts.seating.counted(facts.votes) if facts.seating else facts.votes
    return [vote.answer for vote in votes if vote.verdict == verdict]
