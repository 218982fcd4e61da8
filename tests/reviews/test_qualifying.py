import pytest

from accounts.actions import ensure_user
from batches.gold import correct_gold
from judgments.models import Assignment, Judgment
from records.models import Record
from reviews import qualifying
from reviews.models import Gold, Qualification, Trial
from rubrics.answers import Answer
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
