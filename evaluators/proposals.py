"""Read-back on experts' notes. It proposes, and changes no judgment, gold or decision."""

from collections.abc import Iterator

from django.db.models import Q, QuerySet

from evaluators.calls.caller import ModelCaller
from evaluators.ledger import ProjectLedger
from evaluators.models import Proposal
from evaluators.watchers.read_back import Reader, notes_in
from judgments.models import Judgment, Source
from judgments.queries import said_under
from reviews.models import Review
from reviews.queries import SETTLE
from rubrics.models import RubricVersion


def unread(rubric: RubricVersion) -> Iterator[Judgment]:
    """People's judgments that have notes, and that no model has read."""
    return (one for one in _settled(rubric).filter(proposal=None) if notes_in(one.answer))


def propose(judgment: Judgment, reader: Reader) -> Proposal:
    ledger = ProjectLedger(judgment.rubric.project_id, f"notes {judgment.pk}")
    reading = reader.disagreement(judgment.answer, ModelCaller(ledger))
    found = reading.model_dump() if reading else {}
    return Proposal.objects.get_or_create(
        judgment=judgment, defaults={"model": reader.model.name, **found}
    )[0]


def _settled(rubric: RubricVersion) -> QuerySet[Judgment]:
    """Nobody sees an episode's votes while it is pending."""
    waiting = Review.objects.filter(episode__project=rubric.project_id, outcome=None)
    said = said_under(rubric).filter(
        ~Q(assignment__then=SETTLE, assignment__subject__in=waiting.values("pk")),
        source__in=[Source.EXPERT, Source.IMPORT],
    )
    return said.select_related("episode", "rubric").order_by("pk")
