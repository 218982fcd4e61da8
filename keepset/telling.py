"""What `run`, `label` and `release` say of a project's checks, labels, releases and next step."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from django.db.models import Count

from accounts.models import LOCAL, Project
from audits.models import Release
from audits.release.signing import statements_for
from audits.release.status import (
    Outlook,
    is_weaker,
    labels_later,
    labels_owed,
    releases_of,
    statement_of,
    under_way,
)
from batches.habits import Shared, shared_in
from batches.labelling.actions import Effect, Taken
from batches.labelling.queue import count_waiting
from batches.models import UNPROVED, Batch, IntakeSummary
from batches.queries import batches_of
from exports.wording import about_automation
from keepset.cli.wording import counted
from reviews.labels import LabelFile
from rubrics.models import RubricVersion
from rubrics.retuning import in_words, just_beyond

EFFECTS = {
    Effect.ANSWERED: "Labels that answer waiting episodes",
    Effect.SHARED: "Labels that wait for an expert who is at work on the same episode",
    Effect.UNASKED: "Labels of episodes that no longer waited, which decide them but are no gold",
    Effect.CORRECTED: "Labels that replace what people had said",
    Effect.REPEATED: "Labels that were given before, and change nothing",
    Effect.GONE: "Labels left out, since their recordings have changed or gone",
}


def command(words: str, project: Project) -> str:
    """A command line that reaches this project."""
    local = Project.objects.filter(organisation__name=LOCAL)
    if not local.filter(pk=project.pk).exists():
        return f"keepset {words} --project {project.public_id}"
    named = f" --project {shlex.quote(project.name)}" if local.count() > 1 else ""
    return f"keepset {words}{named}"


def about_taken(taken: Taken) -> list[str]:
    lines = [f"{what}: {n:,}." for effect, what in EFFECTS.items() if (n := taken.effects[effect])]
    lines += taken.remarks
    if taken.advised:
        lines.append(
            f"Labels that cannot test an evaluator, since advice on them had been seen: "
            f"{taken.advised:,}. If their authors had seen none, add --blind-labels."
        )
    if version := taken.reshaped:
        classes = ", ".join(sorted(version.definition.classes))
        lines.append(
            f"The labels' reasons have made rubric version {version.number}. "
            f"Its critical classes, which a release bounds one by one, are: {classes}. "
            "If one is misspelt, correct its rows and give the file again."
        )
    return lines


def about_ignored(labels: LabelFile) -> list[str]:
    return [f"Label columns not read: {', '.join(labels.ignored)}."] if labels.ignored else []


def about_checks(batches: Sequence[Batch], rubric: RubricVersion) -> list[str]:
    """Each habit of these batches once, the ruinous first, and the tuning that is in force."""
    habits = (shared for shared in shared_in(batches) if not shared.is_accepted)
    lines = [line for shared in habits for line in _about_habit(shared)]
    if tuning := rubric.definition.checks.tuning:
        lines.append(f"Tuning: {'; '.join(map(in_words, tuning))}.")
    return [*lines, ""] if lines else []


def _about_habit(shared: Shared) -> Iterator[str]:
    finding, limit = shared.habit.finding, shared.habit.size_limit
    place = ":".join(filter(None, (finding.check, finding.stream)))
    title = "Nearly every episode is ruined by" if shared.habit.ruins else "A habit of this rig,"
    is_sample = shared.sampled < shared.measured
    sample = f" They are a random sample of {shared.measured:,}." if is_sample else ""
    yield f"{title} {place}: {finding.message}{sample}"
    yield f"  {finding.remedy}"
    if finding.level == "flag" and not shared.habit.ruins:
        beyond = just_beyond(finding.check, limit)
        worse = f", or --threshold {shlex.quote(f'{place}={beyond:g}')}" if beyond else ""
        yield f"  If it is not a problem on this rig, add --note {shlex.quote(place)}{worse}."


def about_project(project: Project) -> list[str]:
    """Who has decided how much, and who decides the latest batch."""
    current = project.summaries.filter(current=True)
    by = Counter(dict(current.values_list("decided_by").annotate(Count("pk"))))
    pending = current.filter(verdict=IntakeSummary.PENDING).count()
    people = by.total() - pending - by["panel"] - by["gate"]
    latest = batches_of(project).filter(pk__in=current.values("batch")).first()
    return [
        f"Project {project.name}: {counted(by.total(), 'episode')}. Decided by people: {people:,}. "
        f"By a panel: {by['panel']:,}. By gates: {by['gate']:,}. Pending: {pending:,}.",
        *(about_automation(latest) if latest else []),
    ]


def about_outlook(outlook: Outlook) -> str:
    names = ", ".join(batch.name for batch in outlook.batches)
    return (
        f"A release would cover {counted(outlook.episodes, 'episode')} ({names}), and prove "
        f"{counted(outlook.unproved.total, 'panel decision')} or have experts check them. It would "
        f"take about {counted(outlook.owed + outlook.further_labels, 'label')}, of which "
        f"{outlook.owed:,} are owed already. {outlook.obstacle}"
    ).rstrip()


def about_release(release: Release) -> list[str]:
    delivery = release.delivery
    name = f"The release of {counted(delivery.size, 'episode')}"
    if delivery.record is None:
        owed = labels_owed(release)
        if release.stopped_by_id:
            return [f"{name} is stopped, and is signed once its first {owed:,} labels are in."]
        return [
            f"{name} needs {counted(owed, 'label')} now, "
            f"and about {owed + labels_later(release):,} in all."
        ]
    what = "only the weaker statement" if is_weaker(release) else "this"
    return [
        f"{name} is signed, as record {delivery.record.index}. You may tell a buyer {what}:",
        f"  {statement_of(release)}",
    ]


def about_stopping(release: Release) -> list[str]:
    if not (reading := release.last_reading):
        return []
    return ["With --stop it would sign this:", f"  {' '.join(statements_for(release, reading))}"]


def about_no_release(project: Project) -> list[str]:
    last = releases_of(project).first()
    nothing = "Nothing needs a release: no panel decision is unproved."
    return [nothing, *(about_release(last) if last else [])]


def next_steps(project: Project) -> list[str]:
    """What is still owed, each with the command to give."""
    lines, releasing = [], under_way(project).exists()
    if waiting := count_waiting(project):
        lines.append(
            f"Waiting for experts: {waiting:,}. They decide them in `keepset serve`. Or fill in "
            f"what `{command('queue', project)}` prints, and give it to "
            f"`{command('label FILE', project)}`."
        )
    elif releasing and (paused := batches_of(project).exclude(state=Batch.State.RUNNING).first()):
        lines.append(
            f"The batch {paused.name} is {paused.state}, so none of it is in the queue. "
            "Resume it on the project's page in `keepset serve`."
        )
    if unproved := project.summaries.filter(UNPROVED, current=True).count():
        release = command("release", project)
        how = (
            f"A release is under way, and `{release}` says what it still needs."
            if releasing
            else f"When you are ready to deliver, `{release}` proves them; "
            "with --dry-run it only says how many labels that would take."
        )
        lines.append(f"Panel decisions that are unproved: {unproved:,}. {how}")
    elif not (waiting or releasing) and _has_kept(project):
        lines.append(f"To write the kept episodes: {command('export DIR', project)}")
    return lines


def about_the_table(project: Project) -> str:
    return f"For a current decisions.csv: {command('export DIR --format decisions', project)}"


def _has_kept(project: Project) -> bool:
    return project.summaries.filter(current=True, verdict="keep").exists()
