import pytest

from episodes.formats import Camera, Episode, checksums
from episodes.formats.sources import Video, Window
from tests.footage import FPS, scene, write_video

TOO_LARGE = 0x3FFF0000


def summed(path, *frames):
    window = Window(start_s=frames[0] / FPS, end_s=frames[1] / FPS, fps=FPS) if frames else None
    camera = Camera(name="top", source=Video(path=path.name, window=window))
    episode = Episode(root=path.parent, name="take", cameras=[camera])
    return checksums.checksums_given({path.name: "digest"}, episode)


def declare_too_large(path, packet):
    """Spoils the size that an MP4's header gives for one packet, so that reading it fails."""
    content = bytearray(path.read_bytes())
    at = content.index(b"stsz") + 16 + 4 * packet
    content[at : at + 4] = TOO_LARGE.to_bytes(4)
    path.write_bytes(content)


@pytest.mark.parametrize("name", ["take.mp4", "take.mkv", "take.avi"])
@pytest.mark.parametrize(("count", "rotation"), [(1, 0), (30, 90)])
def test_the_opening_packets_give_the_checksum_that_playing_gives(
    tmp_path, monkeypatch, name, count, rotation
):
    path = write_video(tmp_path / name, scene(count), rotation=rotation)
    shares = [(), (0, 1), (1, 3), (11, 14), (12, 30), (29, 30), (40, 50)]
    quick = [summed(path, *frames) for frames in shares]
    monkeypatch.setattr(checksums, "OPENING_PACKETS", 0)
    assert [summed(path, *frames) for frames in shares] == quick


def test_damage_just_after_a_short_episode_leaves_its_checksum(tmp_path):
    path = write_video(tmp_path / "shared.mp4")
    sound = summed(path, 0, 2)
    declare_too_large(path, checksums.OPENING_PACKETS - 1)
    assert summed(path, 0, 2) == sound


@pytest.mark.parametrize(("packet", "is_put_off"), [(0, False), (6, True), (20, True)])
def test_want_of_memory_puts_a_checksum_off_unless_nothing_plays(tmp_path, packet, is_put_off):
    path = write_video(tmp_path / "take.mp4")
    declare_too_large(path, packet)
    assert (summed(path) == []) == is_put_off
