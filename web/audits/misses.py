"""The episodes that audits caught a judge getting wrong."""

from audits.models import Evidence
from batches.facts import ADVANCE
from contests.queries import members_of
from judgments.models import Judgment
from judgments.queries import answers_for
from reviews.models import Agreement
from reviews.queries import current_gold
from web.footage import footage_of
from web.gold.comparisons import Comparison, Said


def compare_miss(miss: Evidence) -> Comparison:
    if miss.intake and miss.intake.decision and miss.intake.decision.judgment:
        word, votes = miss.intake.decision.judgment, answers_for(ADVANCE, miss.intake.pk)
        review = word.settles.first()
        agreement = review.agreement if review else Agreement.SINGLE
    else:
        gold = current_gold(miss.panel.round.rubric).get(episode=miss.episode)
        word, agreement = gold.judgment, gold.agreement
        votes = Judgment.objects.filter(assignment__replay__seat=miss.seat, episode=miss.episode)
    if miss.seat:
        votes = votes.filter(judge=miss.seat.version.digest)
    names = {version.digest: version.name for version in members_of(miss.panel)}
    return Comparison(
        footage_of([miss.episode])[miss.episode_id],
        Agreement(agreement),
        [Said("Experts", word.answer, None, stands=True)]
        + [Said(names[vote.judge], vote.answer, None, stands=False) for vote in votes],
        # No way to the correction form: correcting only misses bends gold towards the panel.
        gold=None,
    )
