import pytest

from accounts.actions import ensure_user
from inputs.documents import Document
from inputs.errors import BadInput
from rubrics.actions import publish
from rubrics.answers import Answer, Failure
from rubrics.files import load, parse, template_names
from rubrics.schema import Rubric


def rubric(text):
    return parse(Document.parse(text, name="my.yaml"))


@pytest.mark.parametrize("name", template_names())
def test_a_template_has_critical_classes_and_survives_storage(name):
    template = load(name)
    assert template.classes
    assert Rubric.model_validate(template.content()) == template


def test_world_models_keep_a_recovered_mistake():
    answer = Answer(verdict="keep", failures=[Failure(reason="recovered_mistake")])
    assert answer.objections(load("world-model")) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: default\nseats: many", r"line 2: seats: .*not 'many'"),
        ("extends: default\n\nsaets: 2", "line 3: saets: there is no such field"),
        ("extends: default\nceilings:\n  false_accept: 5", "line 3: ceilings.false_accept: .*5%"),
        ("extends: default\ngates:\n- check: clock\n- check: nope", r"line 4: gates\[1\].check"),
        ("task: t\nreasons:\n- id: a\n- id: a", r"line 4: reasons\[1\].id: 'a' is listed twice"),
        ("extends: default\nceilings: {pooled: {rare: [x]}}", "line 2: .*'x' is not a critical"),
        ("reasons: [{id: a}]", "task: Field required"),
        ("extends: teleop", "line 1: extends: The templates are"),
        ("task: a\ntask: b", "line 2: not valid YAML"),
        ("task: [a\nseats: 1", "line 2: not valid YAML"),
        ("", "should hold fields"),
        ("a: &a [*a, *a]\ntask: *a", "my.yaml"),
    ],
)
def test_a_broken_rubric_names_the_field_and_line(text, message):
    with pytest.raises(BadInput, match=message):
        rubric(text)


def test_a_small_file_that_expands_enormously_is_refused():
    layers = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12)]
    with pytest.raises(BadInput, match="limit of 20,000 values"):
        rubric("\n".join(["a0: &a0 x", *layers]))


def test_the_digest_follows_meaning_and_not_spelling():
    one = rubric("extends: default\nceilings: {false_accept: 25%}")
    other = rubric("# same\nceilings:\n  false_accept: 0.25\nseats: 3\nextends: default")
    assert one.digest == other.digest != load("default").digest


@pytest.mark.parametrize(
    ("change", "voids_gold", "voids_certificate"),
    [
        ("task: Another task.", True, True),
        ("gates: []", False, True),
        ("ceilings: {false_drop: 20%}", False, True),
        ("audits: {fresh_rate: 20%}", False, False),
    ],
)
def test_a_change_voids_only_what_rests_on_it(change, voids_gold, voids_certificate):
    old, new = load("default"), rubric(f"extends: default\n{change}")
    assert (new.standard != old.standard, new.terms != old.terms) == (voids_gold, voids_certificate)


def test_pooled_reasons_are_one_class():
    pooled = "extends: teleoperation\nceilings: {pooled: {grip: [missed_grasp, dropped_object]}}"
    assert rubric(pooled).classes == {"grip", "task_not_completed"}


def test_publishing_makes_a_signed_version_only_for_new_content(project):
    actor = ensure_user("owner")
    names = ["default", "captions", "default"]
    versions = [publish(load(name), project=project, actor=actor) for name in names]
    assert [version.number for version in versions] == [1, 2, 1]
    assert versions[1].record.statement["subject"][0]["digest"]["sha256"] == load("captions").digest
