from episodes.formats import open_dataset
from exports.folders import export_dataset
from exports.selection import Filters
from tests.egocentric import projected, take, write_egodex
from tests.start.conftest import file


def test_an_uploaded_pair_is_one_episode_and_is_exported_with_its_tracks(lead, tmp_path):
    log = write_egodex(tmp_path / "pair/0", take(seconds=1))
    files = [file(path.name, path.read_bytes()) for path in log.parent.iterdir()]
    lead.add(files=files, labels=file("labels.csv", "episode,verdict\n0.mp4,keep"))
    lead.act("confirm")
    (stored,) = lead.project.episodes.all()
    export_dataset(lead.project, Filters(), tmp_path / "out")
    (exported,) = open_dataset(tmp_path / "out").episodes
    assert (projected(exported, "left_hand")[1] == projected(stored.source, "left_hand")[1]).all()
