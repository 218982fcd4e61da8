from episodes.actions import import_episodes, mark_replaced
from episodes.formats import open_dataset
from episodes.formats.episode import Arrays, Camera, Episode, Log, Video
from tests.egocentric import take, write_egodex


def test_a_pair_replaces_its_files_where_an_earlier_release_read_them_apart(project, tmp_path):
    write_egodex(tmp_path / "0", take(seconds=0.2))
    camera = Camera(name="camera", source=Video(path="0.mp4"))
    log = Log(source=Arrays(path="0.hdf5"), columns=[])
    apart = [
        Episode(root=tmp_path, name="0.mp4", cameras=[camera]),
        Episode(root=tmp_path, name="0.hdf5", logs=[log]),
    ]
    import_episodes(apart, project=project)
    pairs = import_episodes(open_dataset(tmp_path).episodes, project=project)
    mark_replaced(pairs, project=project)
    replaced = dict(project.episodes.values_list("name", "replaced"))
    assert replaced == {"0.mp4": True, "0.hdf5": True, "0": False}
