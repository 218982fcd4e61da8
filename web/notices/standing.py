"""Which notices still stand. Each kind is asked about its cause, so nothing need take one down."""

from collections.abc import Callable, Iterable

from django.db.models import Q

from accounts.models import Notice
from audits.models import Alarm, Evidence
from batches.queries import batches_of
from batches.silence import silences
from batches.states import PENDING
from contests.absence import WARN_AFTER, absentees, held_entries
from contests.models import Candidate, Panel, Round, Seat
from contests.queries import current_panel, rounds_covering, seat_state
from contests.unserved import is_held
from evaluators.actions import JUDGE
from evaluators.models import FROM_BUILDERS
from exports.wording import why_not_serving
from jobs.actions import why_held
from judgments.models import NO_ANSWER, Assignment, Judgment
from rubrics.queries import rubric_in_use

# These tell of something that happened, which stays true. Only their reader dismisses them.
NEWS = (
    *("certificate_void", "lapsed", "prompt_failed", "release_signed", "seat_lost"),
    *("training_scored", "unlinked"),
)


def standing(notices: Iterable[Notice]) -> list[Notice]:
    """Of these, newest first, those whose cause holds. A cause told of twice is shown once."""
    found: dict[object, Notice] = {}
    for notice in notices:
        holds = CAUSES.get(notice.kind)
        same = (notice.project_id, notice.builder_id, notice.text) if holds else notice.pk
        if same not in found and (holds is None or holds(notice)):
            found[same] = notice
    return list(found.values())


def _subject(notice: Notice) -> str:
    """A key begins with the id of what it is about."""
    return notice.key.split()[0]


def _calls_are_held(notice: Notice) -> bool:
    project, subject = notice.project, _subject(notice)
    if project.dispatches.filter(route=subject).exclude(error="").exists():
        return True
    waiting = Assignment.objects.filter(judge=subject, state=Assignment.State.OPEN)
    held = why_held(project=project.pk, among=Q(task=JUDGE, subject__in=waiting.values("pk")))
    return any(why in notice.text for why in held)


def _seat_is_silent(notice: Notice) -> bool:
    version = notice.project.versions.defer("weights").get(pk=_subject(notice))
    since = Judgment.objects.filter(judge=version.digest, created_at__gt=notice.created_at)
    if since.exclude(error__in=NO_ANSWER).exists():
        return False
    if notice.builder_id:
        return any(map(_serves, version.seats.all()))
    batch = batches_of(notice.project).filter(pk=notice.key.split()[-1])
    return any(silence.version == version for silence in silences(batch))


def _entrant_is_absent(notice: Notice) -> bool:
    entry = Candidate.objects.filter(pk=_subject(notice)).first()
    return entry is not None and entry in absentees(entry.round, WARN_AFTER) + held_entries(
        entry.round
    )


def _contest_waits(notice: Notice) -> bool:
    contest = Round.objects.get(pk=_subject(notice))
    if notice.key.endswith("unserved"):
        return is_held(contest)
    return contest.state == Round.State.WAITING


def _contests_result_stands(notice: Notice) -> bool:
    panel = Panel.objects.filter(round=int(_subject(notice))).first()
    return panel is None or not why_not_serving(panel)


def _recalled_are_with_experts(notice: Notice) -> bool:
    return Alarm.objects.get(public_id=notice.key).recalled.filter(PENDING).exists()


def _round_is_possible(notice: Notice) -> bool:
    last = Round.objects.get(pk=_subject(notice))
    in_use = rubric_in_use(notice.project)
    return in_use is not None and rounds_covering(in_use, last.population).last() == last


def _replays_are_low(notice: Notice) -> bool:
    seat = Seat.objects.get(pk=_subject(notice))
    return _serves(seat) and seat.replays.count() == int(notice.key.split()[1])


def _side_is_off(notice: Notice) -> bool:
    """It matters until another panel serves."""
    evidence = Evidence.objects.filter(pk=_subject(notice)).first()
    if evidence is None:
        return False
    later = Panel.objects.filter(round__rubric__project=notice.project, pk__gt=evidence.panel_id)
    newest = later.order_by("pk").last()
    return newest is None or bool(why_not_serving(newest))


def _panel_is_as_told(notice: Notice) -> bool:
    if notice.builder_id:
        return True
    in_use = rubric_in_use(notice.project)
    serves = in_use is not None and current_panel(in_use) is not None
    return Panel.objects.filter(round=int(_subject(notice))).exists() == serves


def _is_not_submitted_again(notice: Notice) -> bool:
    versions = notice.project.versions
    later = versions.filter(created_at__gt=notice.created_at)
    if notice.builder_id:
        name = versions.filter(digest=_subject(notice)).values("name")
        return not later.filter(builder=notice.builder_id, name__in=name).exists()
    # A customer's was refused before it became a version, so only the text names it.
    names = later.exclude(FROM_BUILDERS).values_list("name", flat=True).distinct()
    return not any(notice.text.startswith(f"{name} no longer") for name in names)


def _serves(seat: Seat) -> bool:
    return seat_state(seat)[0] == "serving"


CAUSES: dict[str, Callable[[Notice], bool]] = {
    "contest_ended": _contests_result_stands,
    "contest_waiting": _contest_waits,
    "entrant_absent": _entrant_is_absent,
    "held": _calls_are_held,
    "outdated": _is_not_submitted_again,
    "panel_changed": _panel_is_as_told,
    "recall": _recalled_are_with_experts,
    "replays_low": _replays_are_low,
    "round_possible": _round_is_possible,
    "seat_silent": _seat_is_silent,
    "side_off": _side_is_off,
}
