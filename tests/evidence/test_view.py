from episodes.models import Episode
from evaluators.showing import show
from rubrics.models import RubricVersion
from tests.evidence.reading import numbers_in
from tests.footage import write_video

MANIFEST = """
episodes:
  - name: secret
    cameras: [{name: small, file: secret.mp4, mount: wrist, side: right}]
"""


def test_an_evaluator_is_told_the_declared_mount_of_an_imported_camera(world):
    write_video(world.folder / "rig/secret.mp4")
    (world.folder / "rig/keepset.yaml").write_text(MANIFEST)
    world.run(world.folder / "rig")
    shown = show(Episode.objects.get(), RubricVersion.objects.get().definition)
    assert '"small", is on the right wrist' in shown.footage.cameras()
    assert "secret" not in shown.footage.cameras() + shown.view.model_dump_json()
    assert numbers_in(shown.footage.sheet())[::15] == [0, 29]
