"""Erasing a person. Their opaque id stays, with the verdicts that it gave."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Q, QuerySet

from accounts.models import LoginLink, Pass, Project, Role, User, Ward
from audits.models import Release
from batches.models import Decision, Intake, Repair
from batches.submissions.models import Submission
from episodes.erased import CLEAR
from evaluators.models import Annotated, EvaluatorVersion
from inputs.errors import BadInput
from jobs.actions import enqueue
from judgments.actions import release, withdraw
from judgments.models import Assignment, Judgment
from operations.erasing import free_text
from records import erasing
from records.chunking import chunks
from records.models import Record
from records.statements import Subject, digest
from reviews.models import Gold, Skip


@dataclass(frozen=True)
class Plan:
    projects: list[Project]
    judgments: int
    exports: int
    # Those in which nobody else is a customer.
    orphaned: list[Project]


def person_named(name: str) -> User:
    if user := User.objects.filter(username=name).first():
        return user
    with suppress(ValueError, User.DoesNotExist):
        return User.objects.get(public_id=UUID(name))
    raise BadInput(f"Nobody here has the name or id {name!r}. Nothing was erased.")


def erased_name(user: User) -> str:
    """The name that replaces theirs. It has a space, so nobody can have chosen it."""
    return f"erased {user.public_id}"


def plan(user: User) -> Plan:
    projects = _projects_with(user)
    customers = (one.memberships.filter(role=Role.CUSTOMER) for one in projects)
    return Plan(
        projects=projects,
        judgments=_judgments(user).count(),
        exports=sum(one.exports.count() for one in projects),
        orphaned=[
            project
            for project, held in zip(projects, customers, strict=True)
            if set(held.values_list("user", flat=True)) == {user.pk}
        ],
    )


def erase(user: User) -> list[Record]:
    """Erases the person, the name last, so that after a crash the same command ends the work."""
    if user.username == erased_name(user):
        return []
    _shut_out(user)
    records = [_erase_in(project, user) for project in _projects_with(user)]
    _forget(user)
    return records


def _judgments(user: User) -> QuerySet[Judgment]:
    return Judgment.objects.filter(judge=str(user.public_id))


def _projects_with(user: User) -> list[Project]:
    """The projects that they belong to or have written in, even those that they have left."""
    traces: list[tuple[QuerySet[Any], str]] = [
        (user.memberships.all(), "project"),
        (user.qualifications.all(), "project"),
        (_judgments(user), "rubric__project"),
        (Assignment.objects.filter(judge=str(user.public_id)), "rubric__project"),
        (Skip.objects.filter(expert=user), "review__rubric__project"),
        (Annotated.objects.filter(corrected_by=user), "judgment__rubric__project"),
        (EvaluatorVersion.objects.filter(builder=user), "project"),
        (Submission.objects.filter(made_by=user), "project"),
        (Repair.objects.filter(confirmed_by=user), "project"),
        (Release.objects.filter(Q(begun_by=user) | Q(stopped_by=user)), "rubric__project"),
    ]
    ids = {pk for rows, field in traces for pk in rows.values_list(field, flat=True).distinct()}
    ids |= {one.project_id for one in _freezes_by(user, Gold.objects.all())}
    return list(Project.objects.filter(pk__in=ids).order_by("pk"))


def _freezes_by(user: User, gold: QuerySet[Gold]) -> list[Record]:
    """The gold freezes whose source is the name of a file, which this person chose."""
    named = gold.filter(source__startswith="label file ").values("freeze")
    records = Record.objects.filter(pk__in=named).iterator(100)
    return [
        one for one in records if one.statement["predicate"]["frozen_by"] == str(user.public_id)
    ]


@transaction.atomic
def _shut_out(user: User) -> None:
    user.is_active = False
    user.set_unusable_password()
    user.save(update_fields=["is_active", "password"])
    user.tokens.all().delete()
    LoginLink.objects.filter(user=user).delete()
    Pass.objects.filter(Q(made_by=user) | Q(resets=user) | Q(name=user.username)).delete()
    sessions = Session.objects.iterator()
    theirs = [one.pk for one in sessions if one.get_decoded().get(SESSION_KEY) == str(user.pk)]
    for some in chunks(theirs):
        Session.objects.filter(pk__in=some).delete()

    # An answer that is not sealed yet is dropped, and its episode goes to another expert.
    assignments = Assignment.objects.filter(judge=str(user.public_id))
    assignments.filter(state=Assignment.State.HELD).update(
        state=Assignment.State.OPEN, held_answer=None, held_seconds=None, held_until=None
    )
    withdraw(assignments.filter(trial__isnull=False))
    release(assignments)


@transaction.atomic
def _erase_in(project: Project, user: User) -> Record:
    project.lock()
    judge, judgments = str(user.public_id), _judgments(user).filter(rubric__project=project)
    texts: list[int] = []
    for some in chunks(sorted(set(judgments.values_list("episode", flat=True)))):
        # A decision that is being signed ends first, and a later one finds no text.
        list(Intake.objects.filter(episode__in=some).select_for_update(no_key=True).values("pk"))
        free_text.blank(judgments.filter(episode__in=some))
        for decision in Decision.objects.filter(intake__episode__in=some).select_related("record"):
            said = decision.record.statement["predicate"]["judgments"]
            texts += erasing.texts_under(decision.record, [j for j in said if j["judge"] == judge])
    for freeze in _freezes_by(user, Gold.objects.filter(placement__project=project)):
        texts += freeze.texts.values_list("pk", flat=True)
        Gold.objects.filter(freeze=freeze).update(source="")
    Skip.objects.filter(expert=user, review__rubric__project=project).update(note="")
    corrections = Annotated.objects.filter(corrected_by=user, judgment__rubric__project=project)
    for pk in list(corrections.order_by("pk").values_list("pk", flat=True)):
        free_text.blank_correction(Annotated.objects.get(pk=pk))
    project.memberships.filter(user=user).delete()
    record = erasing.erase(
        project=project,
        subject=Subject("person", digest(judge)),
        predicate={"erased": "person", "person": judge},
        texts=texts,
    )
    enqueue(CLEAR, [record.pk], project=project.pk)
    return record


def clear(record: Record) -> None:
    """Blanks their text again, since a model may have been reading their notes at the time."""
    judge = record.statement["predicate"]["person"]
    free_text.blank(Judgment.objects.filter(judge=judge, rubric__project=record.project_id))


@transaction.atomic
def _forget(user: User) -> None:
    user.notices.all().delete()
    user.invitations.clear()
    Ward.objects.filter(user=user).delete()
    user.username, user.last_login = erased_name(user), None
    user.first_name = user.last_name = user.email = ""
    user.is_staff = user.is_superuser = False
    user.save()
