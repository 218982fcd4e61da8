"""One project with every kind of record, tampered with in one way after another."""

from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.db import connection, transaction
from django.urls import reverse

from accounts.actions import ensure_user
from accounts.models import User
from audits.models import Alarm, Release
from batches.facts import ADVANCE
from batches.models import Decision, Delivery, Intake, IntakeSummary
from batches.rulings import overrule
from contests.models import Panel, Round, Seat
from episodes.models import Episode
from jobs.actions import run
from jobs.models import Job
from judgments.models import Judgment
from operations.erasing import footage, people
from operations.log_check.checking import check_project
from records import keys
from records.actions import append
from records.checking import snapshot
from records.models import Log, Manifest, Record, Text
from reviews.models import Gold, Qualification
from reviews.qualifying import waive
from rubrics.answers import Answer
from rubrics.models import RubricVersion
from tests import daily
from tests.auditing import convict
from tests.delivering import proved_keeps, unproved
from tests.records.flushing import triggers
from tests.records.making import keepset, public, subject
from tests.reviewing import take, truth

decisions = Decision.objects.all()
by_panel = decisions.filter(decided_by="panel")
votes = Judgment.objects.filter(assignment__then=ADVANCE, episode__erasure=None)


def first(rows):
    return rows.model.objects.filter(pk=rows.order_by("pk")[0].pk)


def record(kind):
    return first(Record.objects.filter(kind=kind))


def remove(rows):
    """As SQL would, whatever refers to them."""
    rows._raw_delete("default")


def reword(judgments, **changes):
    one = first(judgments)
    one.update(content=one.get().content | changes)


def sign_again(kind):
    """A genuine signature over what no row stands for."""
    original = record(kind).get()
    predicate = {k: v for k, v in original.statement["predicate"].items() if k != "log"}
    append(project=original.project, kind=kind, subjects=[subject("x")], predicate=predicate)


def forge():
    envelope = record("decision").get().envelope
    signature = envelope.split('"sig":"')[1].split('"')[0]
    record("decision").update(envelope=envelope.replace(signature, b64encode(bytes(64)).decode()))


def spoil_inner_nodes():
    row = Record.objects.filter(index=3)
    row.update(subtrees=row.get().leaf_hash * 3)


def cut_the_log_short():
    remove(Record.objects.filter(index__gte=decisions.latest("pk").record.index))


def revive_a_decision():
    old = decisions.exclude(successor=None).earliest("pk")
    Intake.objects.filter(pk=old.intake_id).update(decision=old)


TAMPERING = [
    ("signature", forge),
    ("signature", lambda: record("gold").update(envelope="{")),
    ("key", lambda: Log.objects.update(key_id="0" * 64)),
    ("key", lambda: remove(Log.objects.all())),
    ("gap", lambda: remove(record("qualification"))),
    ("place", lambda: record("decision").update(index=9999, envelope=last_envelope())),
    ("tree", lambda: Record.objects.filter(index=3).update(subtrees=bytes(96))),
    ("tree", spoil_inner_nodes),
    ("column", lambda: record("recall").update(kind="gold")),
    ("column", lambda: record("recall").update(created_at="2001-01-01T00:00Z")),
    ("cite", lambda: record("decision").update(cited_indexes=[])),
    ("cite", lambda: remove(record("rubric"))),
    ("text", lambda: first(Text.objects.all()).update(content=b"other")),
    ("text", lambda: first(Text.objects.all()).delete()),
    ("manifest", lambda: Manifest.objects.update(digest="0" * 64)),
    ("decision", lambda: first(by_panel).update(verdict="rework")),
    ("decision", lambda: first(by_panel).update(tags=["new"])),
    ("decision", lambda: first(by_panel).update(judgment=votes.first())),
    ("decision", lambda: first(votes).update(verdict="rework")),
    ("decision", lambda: remove(first(votes))),
    ("decision", lambda: reword(votes, evidence="something else")),
    ("decision", lambda: reword(votes, failures=[{"reason": "planted"}])),
    ("decision", lambda: reword(votes, failures=7)),
    ("decision", lambda: first(Episode.objects.all()).update(content="0" * 64)),
    ("decision", lambda: sign_again("decision")),
    ("recall", lambda: decisions.update(recall=None)),
    ("rubric", lambda: RubricVersion.objects.update(content={"task": "Another."})),
    ("gold", lambda: remove(first(Gold.objects.all()))),
    ("gold", lambda: first(Judgment.objects.filter(source="import")).update(verdict="rework")),
    ("certificate", lambda: Panel.objects.update(content={})),
    ("certificate", lambda: Round.objects.update(state="cancelled")),
    ("seat", lambda: Seat.objects.update(unseated=None)),
    ("seat", lambda: remove(Alarm.objects.all())),
    ("qualification", lambda: Qualification.objects.update(state="passed")),
    ("erasure", lambda: Episode.objects.update(erasure=None)),
    ("erasure", lambda: User.objects.update(is_active=True)),
    ("unsigned", cut_the_log_short),
    ("unsigned", lambda: Qualification.objects.update(record=None)),
    ("unsigned", lambda: Panel.objects.update(keep_off=record("gold").get())),
    ("current", lambda: first(Intake.objects.exclude(decision=None)).update(decision=None)),
    ("current", revive_a_decision),
    (
        "current",
        lambda: first(IntakeSummary.objects.filter(verdict="keep")).update(verdict="reject"),
    ),
]


def last_envelope():
    return Record.objects.latest("index").envelope


@contextmanager
def undone():
    with transaction.atomic(), connection.cursor() as cursor:
        for statement in triggers.UNPROTECT[connection.vendor]:
            cursor.execute(statement)
        yield
        transaction.set_rollback(True)


def make_every_kind(world):
    world.add_gold()
    live = world.add("good", 4)
    world.enter()
    world.run()
    owner = ensure_user("owner")
    world.add("odd")
    world.run()
    daily.label(world)
    overrule(world.intake(live[0]), Answer(verdict="reject", evidence="Mine."), actor=owner)
    footage.erase(world.project, {world.intake(live[1]).episode_id})
    waive(ensure_user("expert"), world.project, actor=owner)
    people.erase(ensure_user("expert"))
    assert keepset("key", "rotate").exit_code == 0
    convict(Seat.objects.get())
    world.settle()
    overrule(world.intake(min(world.labels)), Answer(verdict="keep"), actor=owner)


def assert_named(world, tampering):
    assert check_project(world.project).faults == []
    missed = []
    for number, (name, tamper) in enumerate(tampering):
        with undone():
            tamper()
            found = {fault.name for fault in check_project(world.project).faults}
        if name not in found:
            missed.append((number, name, found))
    assert missed == []


def test_every_kind_of_tampering_is_named(world):
    make_every_kind(world)
    assert_named(world, TAMPERING)


def tampering_before_a_release(world):
    one = Intake.objects.filter(episode__name=world.later[-1])
    summary = IntakeSummary.objects.filter(intake__in=one)
    qualifying = Round.objects.filter(qualifying=True)

    def certify():
        one.update(certified=True)
        summary.update(proof="certificate")

    return [
        ("current", lambda: summary.update(proof="certificate")),
        ("current", lambda: summary.update(proof="release")),
        ("current", lambda: summary.update(decided_by="expert")),
        ("decision", certify),
        ("round", lambda: qualifying.update(qualifying=False)),
        ("round", lambda: qualifying.first().versions.clear()),
    ]


def tampering_after(release, late):
    proved = Intake.objects.filter(pk=proved_keeps()[0].pk)

    def smuggle():
        Intake.objects.filter(episode__name=late).update(delivery=release.delivery)
        IntakeSummary.objects.filter(name=late).update(proof="release")

    return [
        ("release", smuggle),
        ("release", lambda: proved.update(delivery=None)),
        ("release", lambda: proved.update(left_at=0.1)),
        ("release", lambda: Delivery.objects.update(level=9)),
        ("release", lambda: Release.objects.update(readings=release.readings[:1])),
        ("release", lambda: Release.objects.update(classes=[])),
        ("current", lambda: Delivery.objects.update(record=None)),
    ]


def test_no_edit_makes_an_unproved_decision_look_proved(world):
    unproved(world)
    # Once a decision is superseded, another panel may be asked about its episode.
    name, owner = world.certified[0], ensure_user("owner")
    overrule(world.intake(name), Answer(verdict="reject"), actor=owner)
    later = world.intake(world.later[-1]).panel
    Intake.objects.filter(episode__name=name).update(panel=later, certified=False)
    assert_named(world, tampering_before_a_release(world))

    release = daily.release(world)
    [late] = daily.record(world, good=1)
    assert_named(world, tampering_after(release, late))


def test_the_command_names_faults_and_exits_1(world, tmp_path):
    world.add("good", label="keep,")
    world.run()
    sound = keepset("log", "check", "--key", world.out / "public.pem")
    assert (sound.exit_code, "every record: 4" in sound.stdout) == (0, True)
    assert keepset("log", "check", "--project", "none").exit_code == 2
    (tmp_path / "other.pem").write_bytes(public(Ed25519PrivateKey.generate()))
    assert "key: None of" in keepset("log", "check", "--key", tmp_path / "other.pem").stdout

    decisions.update(verdict="reject")
    result = keepset("log", "check", "--project", world.project.name)
    assert result.exit_code == 1
    assert "decision: The decision record 2 and its rows differ in: verdict." in result.stdout


def test_a_check_sees_one_moment_and_holds_up_no_writer(transactional_db):
    def write():
        ensure_user("late")
        connection.close()

    with ThreadPoolExecutor() as pool, snapshot():
        before = User.objects.count()
        pool.submit(write).result(timeout=30)
        assert User.objects.count() == before
    assert User.objects.count() == before + 1


def test_a_machine_without_the_key_keeps_its_work_for_later(world, settings, tmp_path):
    [name] = world.add("good")
    world.run()
    client = world.client()
    assert truth(client, take(client, world.project)).status_code == 200
    home, settings.KEEPSET_HOME = settings.KEEPSET_HOME, tmp_path
    for _ in range(5):
        for job in Job.objects.all():
            run(job)
    assert set(Job.objects.values_list("task", "failures")) == {(ADVANCE, 0)}
    assert "is missing from" in Job.objects.get().error
    assert client.get(reverse("public-key")).status_code == 503
    with pytest.raises(keys.NoKey):
        world.run()

    settings.KEEPSET_HOME = home
    run(Job.objects.get())
    assert world.decided(name) == ("keep", "expert")
