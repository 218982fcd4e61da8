import os
import shutil

import pytest

from records.actions import append
from tests.records.making import assert_refused, bundle_of, decide, subject


def test_an_unchanged_folder_passes_whatever_else_it_holds(bundle, dataset, verify):
    (dataset / "README.md").write_text("more")
    assert "unchanged" in verify(bundle, "--data", dataset).stdout


def test_each_changed_or_missing_video_is_named(bundle, dataset, verify):
    (dataset / "videos/a.mp4").write_bytes(b"other")
    (dataset / "videos/c.mp4").unlink()
    result = verify(bundle, "--data", dataset)
    assert_refused(result, "'videos/a.mp4' was changed.\n  'videos/c.mp4' is missing.")


def test_a_pipe_in_a_videos_place_is_not_opened(bundle, dataset, verify):
    (dataset / "videos/a.mp4").unlink()
    os.mkfifo(dataset / "videos/a.mp4")
    assert_refused(verify(bundle, "--data", dataset), "is missing")


def test_a_video_may_be_a_link_into_a_cache(bundle, dataset, verify, tmp_path):
    video = dataset / "videos/a.mp4"
    video.symlink_to(video.rename(tmp_path / "blob"))
    assert verify(bundle, "--data", dataset).exit_code == 0


def test_an_episode_with_no_file_is_skipped(project, bundle, dataset, verify):
    decide(project, subject("episode_000009", file=False))
    assert verify(bundle_of(project, bundle), "--data", dataset).exit_code == 0


def test_a_bundle_that_names_no_file_vouches_for_no_folder(project, dataset, verify, tmp_path):
    bundle = bundle_of(project, tmp_path / "b.zip")
    result = verify(bundle, "--data", dataset)
    assert (result.exit_code, "was compared" in result.output) == (0, True)


def test_only_the_current_decision_counts(project, bundle, dataset, verify):
    video = dataset / "videos/a.mp4"
    decide(project, subject("videos/a.mp4", b"trimmed"), supersedes=1)
    bundle_of(project, bundle)
    for path in dataset, video:
        video.write_bytes(b"a")
        assert_refused(verify(bundle, "--data", path), "was changed")
        video.write_bytes(b"trimmed")
        assert verify(bundle, "--data", path).exit_code == 0


@pytest.mark.parametrize("name", ["../secret", "{outside}/secret", "link/secret"])
def test_a_name_cannot_lead_out_of_the_folder(project, dataset, verify, tmp_path, name):
    (tmp_path / "secret").write_bytes(b"secret")
    (dataset / "link").symlink_to(tmp_path)
    decide(project, subject(name.format(outside=tmp_path), b"secret"))
    bundle = bundle_of(project, tmp_path / "b.zip")
    assert_refused(verify(bundle, "--data", dataset), "is outside the folder")


def test_one_file_is_found_by_its_digest_under_any_new_name(bundle, dataset, verify, tmp_path):
    renamed = (dataset / "videos/b.mp4").rename(tmp_path / "download.mp4")
    assert "'videos/b': 'keep' (record 2)" in verify(bundle, "--data", renamed).stdout
    renamed.write_bytes(b"other")
    assert_refused(verify(bundle, "--data", renamed), "no current decision is about it")


def test_one_file_cannot_pass_under_another_episodes_name(bundle, dataset, verify):
    swapped = (dataset / "videos/b.mp4").replace(dataset / "videos/a.mp4")
    assert_refused(verify(bundle, "--data", swapped), "was changed since record 1")


def test_a_recalled_keep_vouches_for_nothing_until_it_is_replaced(project, bundle, dataset, verify):
    video, named = dataset / "videos/a.mp4", subject("videos/a.mp4", b"a")
    append(project=project, kind="recall", subjects=[named], predicate={"recalls": 1})
    assert "not yet replaced: 1" in verify(bundle_of(project, bundle), "--data", dataset).stdout
    assert_refused(verify(bundle, "--data", video), "was recalled")

    decide(project, named, verdict="reject", supersedes=1)
    said = verify(bundle_of(project, bundle), "--data", video).stdout
    assert ("'reject'" in said, "not yet replaced" in said) == (True, False)


def test_a_fix_is_not_sought_in_the_source(project, bundle, dataset, verify, tmp_path):
    (fixed := tmp_path / "fixed" / "videos").mkdir(parents=True)
    (fixed / "a.mp4").write_bytes(b"trimmed")
    decide(project, subject("videos/a.mp4", b"trimmed"), episode="a-fix1", made_by_fix=True)
    bundle_of(project, bundle)
    alone = verify(bundle, "--data", dataset)
    assert alone.exit_code == 0
    assert "Not checked: episodes made by a fix, 1." in alone.stdout
    both = ["--data", dataset, "--data", fixed.parent]
    assert "Every file that the decisions name" in verify(bundle, *both).stdout

    (dataset / "videos/a.mp4").write_bytes(b"trimmed")
    for given in (both[:2], both):
        assert_refused(verify(bundle, *given), "was changed")


def test_a_pipelines_rework_is_checked_like_any_other(project, bundle, dataset, verify):
    decide(project, subject("videos/a.mp4", b"redone"), rework_of={"episode": "a"})
    assert_refused(verify(bundle_of(project, bundle), "--data", dataset), "was changed")


def test_a_sound_copy_does_not_excuse_a_changed_file(bundle, dataset, verify, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    given = ["--data", dataset, "--data", copy, "--data", copy / "videos/b.mp4"]
    (dataset / "videos/b.mp4").unlink()
    assert "'videos/b': 'keep'" in verify(bundle, *given).stdout
    (dataset / "videos/a.mp4").write_bytes(b"other")
    assert_refused(verify(bundle, *given), f"'videos/a.mp4' in {dataset} was changed")
