"""Nothing that leaves presents a void certificate as valid."""

import csv

import pytest

from contests.models import Panel
from episodes.models import Episode
from evaluators.models import ERASED, EvaluatorVersion
from exports.folders import export_dataset
from exports.selection import Filters
from reviews.models import Gold
from tests.web.test_export_proof import verify

BOUNDS = "Upper bound"


@pytest.fixture
def certified(world):
    world.add_gold()
    [world.live] = world.add("good")
    world.enter()
    world.run()
    assert world.decided(world.live) == ("keep", "panel")
    world.certificate = Panel.objects.get().round.record.index
    return world


def handed_over(world, out):
    """The README, the report, the verifier's words, and the live episode's verdict."""
    export_dataset(world.project, Filters(), out)
    checked = verify(out)
    assert checked.exit_code == 0
    texts = [(out / "keepset" / name).read_text() for name in ("README.txt", "report.html")]
    with (out / "keepset/decisions.csv").open() as file:
        [verdict] = [row["verdict"] for row in csv.DictReader(file) if row["episode"] == world.live]
    return *texts, checked.stdout, verdict


def test_a_certificate_on_corrected_gold_leaves_as_void(certified, tmp_path):
    world = certified
    _, report, checked, verdict = handed_over(world, tmp_path / "before")
    assert (BOUNDS in report, "is void" in report + checked, verdict) == (True, False, "keep")
    assert "each hold with 95% confidence, and both together with at least 90%" in report

    sealed = Gold.objects.filter(rounds__pool="sealed", judgment__verdict="keep").earliest("pk")
    world.labels[Episode.objects.get(pk=sealed.episode_id).name] = "reject,task_not_completed"
    world.run()
    *texts, verdict = handed_over(world, tmp_path / "after")

    assert all(f"The certificate in record {world.certificate} is void" in one for one in texts)
    assert (BOUNDS in texts[1], verdict) == (False, "pending")


def test_an_export_signs_and_tells_that_a_certificate_has_stopped_serving(certified, tmp_path):
    world = certified
    EvaluatorVersion.objects.update(code=ERASED)

    *texts, verdict = handed_over(world, tmp_path / "kept")

    assert all(f"in record {world.certificate} has stopped serving" in one for one in texts)
    assert (BOUNDS in texts[1], verdict) == (True, "keep")
