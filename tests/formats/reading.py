from io import BytesIO

from PIL import Image

from episodes.formats import open_dataset
from episodes.formats.frames import read_frames
from tests.footage import number_of


def only_episode(path):
    (episode,) = open_dataset(path).episodes
    return episode


def numbers(episode, camera=0):
    """The number drawn into each frame."""
    return [number_of(frame.picture) for frame in read_frames(episode, episode.cameras[camera])]


def jpeg(pixels):

    Image.fromarray(pixels).save(buffer := BytesIO(), "JPEG", quality=90)
    return buffer.getvalue()
