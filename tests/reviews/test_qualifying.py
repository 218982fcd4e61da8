import pytest
from django.urls import reverse
from django.utils import timezone

from accounts.actions import ensure_user
from accounts.models import Role
from batches.gold import correct_gold
from batches.models import Batch
from batches.scheduling import set_state
from judgments.models import Assignment, Judgment
from records.models import Record
from reviews import qualifying
from reviews.models import Gold, Qualification, Trial
from rubrics.actions import publish
from rubrics.answers import Answer
from rubrics.queries import rubric_in_use
from rubrics.schema import Experts
from tests.reviewing import answer, answer_truthfully, desk, post, take, truth


@pytest.fixture
def school(world):
    """A project with an expert at work, training gold, and one episode that waits."""
    world.rubric = world.rubric.replace("training_share: 0", "training_share: 0.9")
    world.rubric += "experts: {practice: 2, test: 4, pass_mark: 0.75}\n"
    world.add_gold(each=7)
    world.add("good", 2)
    world.run()
    answer_truthfully(world.client("founder"), world, most=1)
    Assignment.objects.filter(state="open").update(judge="", leased_until=None)
    return world


def stage(client, world):
    return (desk(client, world.project)["training"] or {}).get("stage")


def test_the_first_expert_needs_no_test(school):
    assert stage(school.client("founder"), school) is None


def test_a_newcomer_practises_with_feedback_is_tested_without_and_then_works(school):
    client, stages, feedback = school.client("new"), [], []
    while now := stage(client, school):
        stages.append(now)
        feedback.append(truth(client, take(client, school.project)).json()["feedback"])

    assert stages == ["practice"] * 2 + ["test"] * 4
    assert [one and one["correct"] for one in feedback] == [True, True, None, None, None, None]
    assert set(Trial.objects.values_list("gold__placement__pool", flat=True)) == {"training"}
    assert take(client, school.project).source == "expert"
    signed = Record.objects.get(kind="qualification").statement["predicate"]
    assert (signed["result"], signed["score"]) == ("passed", 1)


def test_keeping_everything_fails_and_decides_nothing_until_a_waiver(school):
    client = school.client("new")
    while assignment := take(client, school.project):
        answer(client, assignment, "keep")
    school.settle()
    assert desk(client, school.project)["training"]["score"] == 0.5
    assert (stage(client, school), Judgment.objects.filter(source="expert").count()) == (
        "failed",
        1,
    )

    customer = ensure_user("customer")
    qualifying.waive(ensure_user("new"), school.project, actor=customer)
    assert take(client, school.project).source == "expert"
    signed = Qualification.objects.last().record.statement["predicate"]
    assert (signed["result"], signed["waived_by"]) == ("waived", str(customer.public_id))

    answer_truthfully(client, school)
    answer_truthfully(school.client("founder"), school)
    school.run()
    bundled = {line["index"] for line in school.bundle_lines()}
    assert Qualification.objects.last().record.index in bundled


def test_a_trainee_skips_only_what_does_not_play_and_gets_another(school):
    client = school.client("new")
    first = take(client, school.project)
    assert post(client, first, "skip", cause="unsure").status_code == 400
    assert post(client, first, "skip", cause="playback").status_code == 204
    assert take(client, school.project).episode != first.episode
    assert desk(client, school.project)["training"]["of"] == 2


def test_nobody_waits_for_a_newcomer_to_give_a_second_label(school):
    school.client("new")
    [name] = school.add("bad")
    school.run()
    answer_truthfully(school.client("founder"), school)
    assert school.decided(name) == ("reject", "expert")


def test_gold_that_gives_no_reason_tests_the_verdict_alone(school):
    school.labels = {name: label.split(",")[0] + "," for name, label in school.labels.items()}
    school.run()
    answer_truthfully(school.client("new"), school, most=6)
    assert Qualification.objects.get().score == 1


def test_gold_corrected_during_an_attempt_counts_as_corrected(school):
    client = school.client("new")
    take(client, school.project)
    for trial in Trial.objects.filter(gold__judgment__verdict="reject"):
        correct_gold(trial.gold, Answer(verdict="keep"), actor=ensure_user("customer"))
    told = [answer(client, take(client, school.project), "keep").json() for _ in range(6)]
    assert [one["feedback"]["gold"]["verdict"] for one in told[:2]] == ["keep", "keep"]
    assert Qualification.objects.get().score == 1


def test_an_attempt_cut_short_by_a_waiver_is_not_recorded_as_failed(school):
    client = school.client("new")
    truth(client, take(client, school.project))
    qualifying.waive(ensure_user("new"), school.project, actor=ensure_user("customer"))
    school.settle()
    signed = Record.objects.filter(kind="qualification")
    assert [record.statement["predicate"]["result"] for record in signed] == ["waived"]


def test_correcting_gold_excuses_no_newcomer_from_the_test(school):
    client = school.client("new")
    for gold in Gold.objects.all():
        correct_gold(gold, gold.judgment.answer, actor=ensure_user("customer"))
    assert stage(client, school) == "practice"


def test_a_trainee_cannot_skip_their_way_to_easy_episodes(school):
    client = school.client("new")
    while assignment := take(client, school.project):
        post(client, assignment, "skip", cause="playback")
    assert (stage(client, school), Trial.objects.count()) == ("failed", 6 + 3)


EDITS = {"task": "Stack the cups.", "experts": Experts(practice=20, test=40)}


def edit(world, **changes):
    edited = rubric_in_use(world.project).definition.model_copy(update=changes)
    publish(edited, project=world.project, actor=ensure_user("owner"))


def press(world, button, name, **form):
    address = reverse(button, args=[world.project.public_id, ensure_user(name).public_id])
    return world.client("boss", Role.CUSTOMER).post(address, form, follow=True).text


def fail(client, world):
    while assignment := take(client, world.project):
        answer(client, assignment, "keep")


def sources_dealt(client, world):
    ids = [one["id"] for one in desk(client, world.project)["assignments"]]
    return {one.source for one in Assignment.objects.filter(public_id__in=ids)}


@pytest.mark.parametrize("field", EDITS)
def test_editing_the_rubric_lets_in_nobody_who_has_not_passed(school, field):
    clients = {name: school.client(name) for name in ("idle", "begun", "failed", "retested")}
    take(clients["begun"], school.project)
    fail(clients["failed"], school)
    fail(clients["retested"], school)
    press(school, "gold-retest", "retested")
    edit(school, **{field: EDITS[field]})
    clients |= {name: school.client(name) for name in ("later", "founder")}
    assert {name: sources_dealt(client, school) for name, client in clients.items()} == {
        **{name: set() for name in ("idle", "failed", "later")},
        **{name: {"trainee"} for name in ("begun", "retested")},
        "founder": {"expert"},
    }


def test_a_newcomer_waits_for_enough_gold_and_is_then_tested(school):
    edit(school, experts=EDITS["experts"])
    client = school.client("new")
    assert stage(client, school) == "waiting"
    page = press(school, "gold-retest", "founder")
    assert "Waiting for gold" in page
    assert "too little training gold" in page
    edit(school, experts=Experts(practice=1, test=3))
    answer_truthfully(client, school, most=4)
    assert (Qualification.objects.get().state, Trial.objects.count()) == ("passed", 4)


def test_a_newcomer_who_waits_for_gold_can_be_waived(school):
    edit(school, task=EDITS["task"])
    client = school.client("new")
    assert sources_dealt(client, school) == set()
    press(school, "gold-waive", "new")
    assert sources_dealt(client, school) == {"expert"}


def test_replacing_training_footage_excuses_nobody(school):
    client = school.client("new")
    school.project.episodes.exclude(gold=None).update(replaced=True)
    assert sources_dealt(client, school) == set()


def test_an_easier_test_does_not_reach_back_to_earlier_experts(world):
    world.rubric = world.rubric.replace("training_share: 0", "training_share: 0.9")
    world.add_gold(each=2)
    world.add("good", 4)
    world.run()
    answer_truthfully(world.client("founder"), world, most=1)
    second = world.client("second")
    edit(world, experts=Experts(practice=0, test=2))
    assert sources_dealt(second, world) == {"expert"}
    assert sources_dealt(world.client("third"), world) == {"trainee"}


def test_an_expert_from_before_there_was_a_test_can_be_tested(school):
    client = school.client("founder")
    in_hand = take(client, school.project)
    assert "founder must pass" in press(school, "gold-retest", "founder")
    assert answer(client, in_hand, "keep").status_code != 200
    assert stage(client, school) == "practice"
    fail(client, school)
    assert stage(client, school) == "failed"


def test_an_expert_who_is_sent_to_the_test_cannot_answer_in_a_paused_batch(school):
    client = school.client("founder")
    in_hand = take(client, school.project)
    Assignment.objects.update(leased_until=timezone.now())
    set_state(school.batches[0], Batch.State.PAUSED)
    press(school, "gold-retest", "founder")
    assert answer(client, in_hand, "keep").status_code == 404


def test_a_customer_is_never_tested(school):
    client = school.client("owner")
    edit(school, task=EDITS["task"])
    assert "owner is a customer" in press(school, "gold-retest", "owner")
    assert sources_dealt(client, school) == {"expert"}


def test_a_trainee_who_is_removed_and_invited_back_goes_on_with_the_test(school):
    client = school.client("new")
    truth(client, take(client, school.project))
    press(school, "people-change", "new", action="remove")
    answer_truthfully(school.client("new"), school, most=5)
    assert Qualification.objects.get().state == "passed"
