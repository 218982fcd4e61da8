"""What a new rubric version would cost, told before it is published."""

from accounts.models import Project
from contests.models import Round, Seat
from contests.queries import seat_state
from judgments.queries import said_under
from reviews.queries import current_gold
from reviews.work import Work
from rubrics.queries import rubric_in_use
from rubrics.schema import STANDARD, TERMS, Rubric
from rubrics.standards import standard_for


def consequences(rubric: Rubric, project: Project, *, inferred: bool = False) -> list[str]:
    """Which gold, judgments, labels, rulings, seats and contests would no longer count, if any."""
    in_use = rubric_in_use(project)
    if in_use is None:
        return []

    def cause(fields: tuple[str, ...]) -> str:
        changed = [
            name for name in fields if getattr(rubric, name) != getattr(in_use.definition, name)
        ]
        return f"The change to {', '.join(changed)}"

    lines = []
    if standard_for(rubric, project, inferred=inferred) != in_use.standard:
        if gold := current_gold(in_use).count():
            lines.append(f"{cause(STANDARD)} voids all gold: {gold:,} episodes to label again.")
        if work := Work.of(said_under(in_use).filter(episode__replaced=False)):
            lines.append(
                f"This rubric asks something other than version {in_use.number} did, so what "
                f"people said under that version ({work}) does not count, unless you go back to it."
            )
    if rubric.terms != in_use.terms:
        rounds = Round.objects.filter(rubric__project=project, rubric__terms=in_use.terms)
        seats = Seat.objects.filter(panel__round__in=rounds).order_by("pk")
        lines += [
            f"{cause(TERMS)} voids the seat of {seat.version.name}."
            for seat in seats
            if seat_state(seat)[0] == "serving"
        ]
        lines += [
            f"{cause(TERMS)} leaves the contest {contest.name} with no seats to give."
            for contest in rounds.filter(record=None).exclude(name="")
        ]
    return lines
