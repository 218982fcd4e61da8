import random

import pytest

from accounts.actions import ensure_user
from inputs.documents import Document
from inputs.errors import BadInput
from rubrics.actions import publish
from rubrics.answers import Answer, Failure
from rubrics.files import load, parse, template_names
from rubrics.schema import Rubric
from rubrics.wording import changes_beyond_wording, only_rewords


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
        (
            "extends: default\naudits:\n  lot_size: 9",
            "line 3: audits.lot_size: .*Delete this field",
        ),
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


def drafted(task="Stack.", guidance="It falls.", reasons=("drop",), **fields):
    listed = [{"id": name, "guidance": guidance if name == "drop" else ""} for name in reasons]
    return Rubric.model_validate({"task": task, "reasons": listed, **fields})


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"reasons": [{"id": "a", "question": "Fell?"}, {"id": "b", "guidance": "Slips."}]}, []),
        ({"brief": "Look twice.", "tags": [{"id": "t", "guidance": "Other."}], "seats": 1}, []),
        ({"reasons": [{"id": "a", "critical": True}, {"id": "b"}]}, ["reasons.a.critical"]),
        ({"reasons": [{"id": "a"}, {"id": "c"}]}, ["reasons.b (removed)", "reasons.c (added)"]),
        ({"reasons": [{"id": "b"}, {"id": "a"}]}, ["the order of reasons"]),
        ({"tags": [{"id": "t", "different_job": False}]}, ["tags.t.different_job"]),
        ({"checks": {"least_px": 9}, "ceilings": {"risk": 0.1}}, ["checks", "ceilings"]),
    ],
)
def test_a_clarification_may_change_wording_and_nothing_else_that_a_verdict_needs(fields, named):
    old = drafted(reasons="ab", tags=[{"id": "t"}])
    new = Rubric.model_validate(old.content() | fields)
    assert changes_beyond_wording(old, new) == named
    assert only_rewords(old, new) == (not named)


def test_a_later_change_voids_no_more_than_it_would_have_without_the_clarification(project):
    def published(clarifies=None, **fields):
        actor = ensure_user("owner")
        return publish(drafted(**fields), project=project, actor=actor, clarifies=clarifies)

    first, words = published(), {"task": "Stack the cups.", "guidance": "A cup falls."}
    published(first, **words)

    def shares(**fields):
        later = published(**words | fields)
        return later.standard == first.standard, later.terms == first.terms

    assert shares(seats=1) == (True, True)
    assert shares(ceilings={"risk": 0.1}) == (True, False)
    assert shares(reasons=("drop", "spill")) == (True, False)
    assert shares(guidance="A cup breaks.") == (False, False)


def test_versions_that_share_terms_share_a_standard_and_differ_only_in_wording(project):
    choose, actor, in_use = random.Random(1).choice, ensure_user("owner"), None
    for _ in range(80):
        new = drafted(
            choose("ABC"), choose("xy"), choose([["drop"], ["drop", "spill"]]), seats=choose([1, 2])
        )
        marked = in_use and only_rewords(in_use.definition, new) and choose([True, False])
        in_use = publish(new, project=project, actor=actor, clarifies=in_use if marked else None)
        assert in_use.definition == new
        for other in project.rubrics.filter(terms=in_use.terms):
            assert other.standard == in_use.standard
            assert not changes_beyond_wording(other.definition, new)
    assert project.rubrics.exclude(clarifies=None).exists()
