"""What a new rubric version would cost, told before it is published."""

from django.db.models import Exists, OuterRef

from accounts.models import Project
from contests.models import Round, Seat
from contests.queries import standing_of
from judgments.models import RULINGS, Judgment
from judgments.queries import experts_judgments
from reviews.queries import current_gold
from rubrics.models import RubricVersion
from rubrics.queries import rubric_in_use
from rubrics.schema import STANDARD, TERMS, Rubric


def consequences(rubric: Rubric, project: Project) -> list[str]:
    """Which gold, judgments, rulings, seats and contests would no longer count, if any."""
    in_use = rubric_in_use(project)
    if in_use is None:
        return []

    def cause(fields: tuple[str, ...]) -> str:
        changed = [name for name in fields if getattr(rubric, name) != getattr(in_use.rubric, name)]
        return f"The change to {', '.join(changed)}"

    lines = []
    if rubric.standard != in_use.standard and (gold := current_gold(in_use).count()):
        lines.append(f"{cause(STANDARD)} voids all gold: {gold:,} episodes to label again.")
    if rubric.standard != in_use.standard and (judged := experts_judgments(in_use).count()):
        lines.append(
            f"This rubric asks something other than version {in_use.number} did, so the experts' "
            f"{judged:,} judgments under that version do not count. They will if you go back to it."
        )
    if rubric.standard != in_use.standard and (rulings := _count_rulings(in_use)):
        lines.append(f"{cause(STANDARD)} voids all rulings: {rulings:,} to make again.")
    if rubric.terms != in_use.terms:
        rounds = Round.objects.filter(rubric__project=project, rubric__terms=in_use.terms)
        seats = Seat.objects.filter(panel__round__in=rounds).order_by("pk")
        lines += [
            f"{cause(TERMS)} voids the seat of {seat.version.name}."
            for seat in seats
            if standing_of(seat)[0] == "serving"
        ]
        lines += [
            f"{cause(TERMS)} leaves the contest {contest.name} with no seats to give."
            for contest in rounds.filter(record=None).exclude(name="")
        ]
    return lines


def _count_rulings(rubric: RubricVersion) -> int:
    said = Judgment.objects.filter(
        rubric__project=rubric.project_id, rubric__standard=rubric.standard, source__in=RULINGS
    )
    later = said.filter(episode=OuterRef("episode"), pk__gt=OuterRef("pk"))
    return said.filter(~Exists(later), episode__replaced=False).exclude(verdict="abstain").count()
