"""`keepset verify --data` on an export itself."""

import io
import shutil
import zipfile

import pytest
from django.urls import reverse

from accounts.models import Role
from batches.models import IntakeSummary
from keepset.demo.simulator import write_dataset
from tests.records.making import assert_refused, keepset
from tests.web.test_exports import rule


@pytest.fixture
def kept(world, monkeypatch):
    monkeypatch.setattr("keepset.cli.export.boot", lambda: None)

    def decided(robot=False):
        if robot:
            write_dataset(source := world.folder / "robot", episodes=3, seed=2)
        else:
            world.add("good", 3)
        world.run(source if robot else None)
        first, second, third = IntakeSummary.objects.order_by("name").values_list("name", flat=True)
        rule(world, first)
        rule(world, second, "reject")
        rule(world, third)
        return world

    return decided


def exported(folder, *options):
    result = keepset("export", folder, *options)
    assert result.exit_code == 0, result.output
    return folder


def verify(folder, *data, proof=None):
    proof = proof or folder / "keepset"
    given = [word for path in data or [folder] for word in ("--data", path)]
    return keepset("verify", proof / "bundle.zip", "--key", proof / "public.pem", *given)


@pytest.mark.parametrize("format", ["lerobot", "clips", "list", "decisions", "bundle", "report"])
def test_any_changed_missing_or_added_file_of_an_export_is_named(kept, tmp_path, format):
    kept(robot=format in ("lerobot", "list"))
    out = exported(tmp_path / "kept", "--format", format)
    files = [path for path in out.rglob("*") if path.is_file()]
    assert f"{len(files)} files" in verify(out).stdout
    # With a sound copy of the proof, so that its own files can be spoilt too.
    proof = shutil.copytree(out / "keepset", tmp_path / "proof")

    for path in files:
        name, content = path.relative_to(out).as_posix(), path.read_bytes()
        path.write_bytes(content + b"\n")
        assert_refused(verify(out, proof=proof), f"'{name}' was changed")
        if path.name != "public.pem":
            assert verify(out).exit_code == 1
        path.unlink()
        assert_refused(verify(out, proof=proof), f"'{name}' is missing")
        path.write_bytes(content)
    for folder in {path.parent for path in files}:
        (extra := folder / ".extra").write_bytes(b"")
        assert_refused(verify(out), f"'{extra.relative_to(out).as_posix()}' was added")
        extra.unlink()
    assert verify(out).exit_code == 0


def test_swapped_videos_fail_though_the_checksums_are_made_again(kept, tmp_path):
    kept()
    out = exported(tmp_path / "kept")
    first, second = sorted(out.rglob("*.mp4"))
    swapped = second.read_bytes(), first.read_bytes()
    first.write_bytes(swapped[0]), second.write_bytes(swapped[1])
    sums = out / "keepset/SHA256SUMS"
    sums.write_text(sums.read_text().replace("000000", "x").replace("000001", "000000"))
    sums.write_text(sums.read_text().replace("/x/", "/000001/"))

    assert_refused(verify(out), "'episodes/000000/camera-0.mp4' was changed")
    assert_refused(verify(out, first), "was changed")


def test_an_exports_bundle_checks_its_source_and_single_files_too(kept, tmp_path):
    world = kept()
    out = exported(tmp_path / "kept")

    both = verify(out, out, world.data, out / "keepset.json")
    assert both.exit_code == 0
    assert "Every file that the decisions name" in both.stdout
    assert "is the export's 'keepset.json'" in both.stdout

    # The source, with its rejected episode, cannot be passed off as the export.
    shutil.copytree(out / "keepset", world.data / "keepset")
    assert_refused(verify(out, world.data), "was added")


def test_an_export_stripped_of_its_proof_does_not_pass_as_a_source(kept, tmp_path):
    kept()
    out = exported(tmp_path / "kept", "--format", "report")
    proof = (out / "keepset").rename(tmp_path / "proof")
    assert_refused(verify(out, proof=proof), "is not this bundle's export")


def test_another_valid_bundle_does_not_vouch_for_an_export(world, tmp_path, monkeypatch):
    monkeypatch.setattr("keepset.cli.export.boot", lambda: None)
    world.add("good", 2)
    world.run()
    out = exported(tmp_path / "kept", "--include-pending")
    other = exported(tmp_path / "other", "--format", "report")

    for bundle in (world.out / "bundle.zip", other / "keepset/bundle.zip"):
        shutil.copyfile(bundle, out / "keepset/bundle.zip")
        assert verify(out).exit_code == 1


def test_a_downloaded_zip_verifies_when_its_files_take_several_records(kept, tmp_path, monkeypatch):
    monkeypatch.setattr("records.exports.FILES_PER_RECORD", 3)
    world = kept()
    owner, project = world.client("owner", Role.CUSTOMER), world.project.public_id
    owner.post(reverse("export-start", args=[project]))
    world.settle()
    url = reverse("export-zip", args=[project, world.project.exports.get().public_id])
    zipfile.ZipFile(io.BytesIO(owner.get(url).getvalue())).extractall(out := tmp_path / "unpacked")

    assert world.project.records.filter(kind="export").count() > 2
    assert verify(out).exit_code == 0
    (out / "link").symlink_to(world.data)
    assert_refused(verify(out), "'link' was added")
