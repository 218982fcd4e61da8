"""Erasing what judges wrote. Verdicts, reasons, tags and times stay, as they do in records."""

from django.db.models import QuerySet

from evaluators.corrections import SPANS
from evaluators.models import Annotated, Call, Proposal
from judgments.models import Judgment
from records.chunking import chunks

ERASED = "[erased]"
# In a failure.
TYPED = ("artifact", "place", "note")
# In an annotation's spans.
PHRASES = ("action", "object", "name", "hands_hidden_by", "what", "place", "camera")


def blank(judgments: QuerySet[Judgment]) -> None:
    """Removes their free text and models' readings of it. A judgment gets no other edit."""
    for some in chunks(list(judgments.values_list("pk", flat=True))):
        changed = []
        for judgment in Judgment.objects.filter(pk__in=some).only("content"):
            answer = judgment.answer
            failures = [one.model_copy(update=dict.fromkeys(TYPED, "")) for one in answer.failures]
            bare = answer.model_copy(update={"evidence": "", "failures": tuple(failures)})
            if bare != answer:
                judgment.content = bare.model_dump(mode="json")
                changed.append(judgment)
        Judgment.objects.bulk_update(changed, ["content"])
        Proposal.objects.filter(judgment__in=some).delete()
        blank_calls([f"notes {pk}" for pk in some])


def blank_calls(scopes: list[str]) -> None:
    """Blanks models' raw answers. The rows stay, since they add up to the project's spending."""
    for some in chunks(scopes):
        Call.objects.filter(scope__in=some).exclude(raw="").update(raw="")


def delete_annotations(judgments: QuerySet[Judgment]) -> None:
    latest = Annotated.objects.filter(judgment__in=judgments, successor=None)
    while latest.all().delete()[0]:
        continue


def blank_correction(correction: Annotated) -> None:
    """Blanks the phrases that it brought in, there and in the later corrections that kept them."""
    assert correction.supersedes is not None
    theirs = _phrases(correction) - _phrases(correction.supersedes)
    for annotated in correction.judgment.annotations.filter(pk__gte=correction.pk):
        for span in _spans(annotated):
            span.update({key: ERASED for key in PHRASES if span.get(key) in theirs})
        annotated.save(update_fields=["content"])


def _spans(annotated: Annotated) -> list[dict[str, str]]:
    return [span for name in SPANS for span in annotated.content[name]]


def _phrases(annotated: Annotated) -> set[str]:
    return {span[key] for span in _spans(annotated) for key in PHRASES if span.get(key)}
