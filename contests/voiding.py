"""What a new rubric version would cost in gold, seats and contests, told before it is published."""

from collections.abc import Iterator

from django.db.models import QuerySet

from accounts.models import Project
from contests.models import Round, Seat
from contests.queries import rounds_under, seat_state
from evaluators.queries import reads_words
from judgments.queries import said_under
from reviews.queries import current_gold
from reviews.work import Work
from rubrics.models import RubricVersion
from rubrics.queries import rubric_in_use
from rubrics.schema import STANDARD, TERMS, Rubric
from rubrics.standards import version_for


def consequences(
    rubric: Rubric,
    project: Project,
    *,
    inferred: bool = False,
    clarifies: RubricVersion | None = None,
) -> list[str]:
    """Which gold, judgments, labels, rulings, seats and contests would no longer count, if any."""
    in_use = rubric_in_use(project)
    if in_use is None:
        return []
    version = version_for(rubric, project, inferred=inferred, clarifies=clarifies)
    # Marking the words in use as a clarification after all only brings earlier work back.
    if in_use.definition == rubric:
        return []
    lines = list(_of_peoples_work(in_use, version)) if version.standard != in_use.standard else []
    if version.terms != in_use.terms:
        lines += _of_other_terms(in_use, version)
    elif rubric.standard != in_use.definition.standard:
        lines += _of_other_words(in_use)
    return lines


def _of_peoples_work(in_use: RubricVersion, version: RubricVersion) -> Iterator[str]:
    if gold := current_gold(in_use).count():
        cause = _cause(STANDARD, in_use, version)
        yield f"{cause} voids all gold: {gold:,} episodes to label again."
    if work := Work.of(said_under(in_use).filter(episode__replaced=False)):
        yield (
            f"This rubric asks something other than version {in_use.number} did, so what "
            f"people said under that version ({work}) does not count, unless you go back to it."
        )


def _of_other_terms(in_use: RubricVersion, version: RubricVersion) -> Iterator[str]:
    cause = _cause(TERMS, in_use, version)
    for seat in _serving(in_use):
        if seat.panel.round.qualifying and version.standard == in_use.standard:
            yield (
                f"{cause} has {seat.version.name} qualify again. That happens by itself, and "
                "takes no new label unless a critical class is short of gold."
            )
        else:
            yield f"{cause} voids the seat of {seat.version.name}."
    for contest in _contests(in_use):
        yield f"{cause} leaves the contest {contest.name} with no seats to give."


def _of_other_words(in_use: RubricVersion) -> Iterator[str]:
    for seat in _serving(in_use):
        if reads_words(seat.version):
            yield (
                f"{seat.version.name} reads the rubric's words, so it votes on the gold again "
                "and qualifies again, with no new label."
            ) + (" Its certificate covers no new decision." if seat.panel.certificate else "")
    for contest in _contests(in_use):
        yield (
            f"The contest {contest.name} goes on in the words that it was opened with. "
            "A winner that reads words then qualifies again in the new ones."
        )


def _cause(fields: tuple[str, ...], in_use: RubricVersion, version: RubricVersion) -> str:
    old, new = in_use.definition, version.definition
    changed = [name for name in fields if getattr(old, name) != getattr(new, name)]
    return f"The change to {', '.join(changed)}"


def _serving(in_use: RubricVersion) -> list[Seat]:
    seats = Seat.objects.filter(panel__round__in=rounds_under(in_use)).order_by("pk")
    return [seat for seat in seats if seat_state(seat)[0] == "serving"]


def _contests(in_use: RubricVersion) -> QuerySet[Round]:
    return rounds_under(in_use).filter(record=None).exclude(name="")
