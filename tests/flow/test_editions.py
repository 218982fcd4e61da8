"""Upgrading to a release whose templates name more checks."""

import pytest

from batches.gates import trips
from batches.models import Decision
from checks.findings import Finding
from inputs.errors import BadInput
from reviews.queries import current_gold
from rubrics import files
from rubrics.editions import NEWEST_FIRST, in_edition_of
from rubrics.schema import Gate

# As the release before the latest edition computed them.
TERMS = {
    "captions": "3c1538565572",
    "default": "7ecde4bdf5cf",
    "egocentric": "c4b378716433",
    "teleoperation": "b14115a737e2",
    "world-model": "bb72ace6f313",
}


def earlier(template):
    rubric = files.load(template)
    return rubric.model_copy(update={"reasons": NEWEST_FIRST[0].taken_from(rubric.reasons)})


@pytest.mark.parametrize("template", files.template_names())
def test_a_template_changes_only_by_an_edition(template):
    assert earlier(template).terms[:12] == TERMS[template]
    assert in_edition_of(earlier(template), files.load(template)) == earlier(template)


@pytest.mark.parametrize("template", ["default", "egocentric"])
def test_a_project_keeps_its_edition_and_takes_the_next_without_losing_gold(world, template):
    world.add("good", label="keep,"), world.add("bad", label="reject,task_not_completed")
    world.rubric = files.as_yaml(earlier(template))
    old = world.run().rubric
    decisions = list(Decision.objects.all())

    world.labels, world.rubric = {}, f"extends: {template}"
    for upgraded in (world.run(), world.run(rubric=template)):
        assert upgraded.rubric == old
        assert not any("void" in line for line in upgraded.remarks)
    assert list(Decision.objects.all()) == decisions

    world.rubric = files.as_yaml(files.load(template))
    new = world.run().rubric
    assert new.definition.reason_for("action_dead").id == "recording_fault"
    assert (new.standard, current_gold(new).count()) == (old.standard, 2)
    assert new.terms != old.terms
    assert [row["decided_by"] for row in world.table().values()] == ["import", "import"]


@pytest.mark.parametrize(
    ("covers", "severity", "tripped"),
    [(None, "medium", False), ("release", "high", False), ("grasp", "high", True)],
)
def test_a_gap_over_a_contact_is_graver_than_one_at_rest(covers, severity, tripped):
    gap = Finding(
        check="track_gap", level="flag", message="", expected="", remedy="", covers=covers
    )
    assert files.load("egocentric").reason_for(gap.check, gap.covers).severity == severity
    assert trips(Gate(check="track_gap", covers=["grasp"]), gap) == tripped
    assert trips(Gate(check="track_gap"), gap)


@pytest.mark.parametrize(
    "line", ["gates: [{check: idle, covers: [grasp]}]", "reasons: [{id: a, covers: [grasp]}]"]
)
def test_only_a_gap_can_be_said_to_cover_a_contact(line):
    with pytest.raises(BadInput, match="only a flag of track_gap"):
        files.parse_typed(f"extends: default\n{line}")
