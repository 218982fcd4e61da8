import shutil
from pathlib import Path

import pytest

from inputs.errors import BadInput
from reviews.queries import queue_of
from tests.checks.test_command import check
from tests.footage import scene, write_video


def test_a_duplicate_is_dropped_at_the_gates_and_its_original_is_not(world):
    first, second = world.add("good", 2)
    shutil.copy(world.data / f"{first}.mp4", world.data / f"{second}.mp4")
    world.run()
    assert (world.decided(first), world.decided(second)) == (None, ("reject", "gate"))
    assert queue_of(world.project).count() == 1

    (world.data / f"{first}.mp4").unlink()
    del world.tasks[first]
    world.run()
    assert world.decided(second) is None


def test_a_gate_on_length_reads_a_frozen_reference_and_never_the_live_batch(world):
    world.add("good", 5)
    world.run()
    check(world.data, "--save-reference", world.folder / "usual.json")
    long_ones = world.add("good", 7)
    for seed, name in enumerate(long_ones):
        write_video(world.data / f"{name}.mp4", scene(40, seed=100 + seed))
    world.rubric += "gates: [{check: length_outlier}]\n"
    with pytest.raises(BadInput, match=r"needs checks\.reference"):
        world.run()

    world.rubric += "checks: {reference: usual.json}\n"
    world.run()
    assert [name for name in world.tasks if world.decided(name)] == long_ones

    [other] = world.add("a task that the reference lacks")
    world.run()
    assert world.intake(other).gates == "unknown"


def test_a_rubric_sets_the_least_resolution(world):
    [name] = world.add("good")
    world.rubric += "gates: [{check: low_resolution}]\nchecks: {least_px: 480}"
    world.run()
    assert world.decided(name) == ("reject", "gate")


def test_an_archive_is_run_from_its_unpacked_copy(world):
    [name] = world.add("good", label="keep,")
    world.run()
    archive = shutil.make_archive(world.folder / "upload", "zip", world.data)
    assert world.run(path=Path(archive)).project.name == "upload.zip"
    assert world.table()[name]["verdict"] == "keep"
