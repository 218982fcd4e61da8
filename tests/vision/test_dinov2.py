import os

import numpy as np
import pytest
from PIL import Image

from evaluators.vision import loading
from evaluators.vision.dinov2 import Dinov2, pixels_of
from tests.footage import scene
from tests.vision import encoders

# The expected numbers come from transformers 5.17, given the same weights and pixels.


def test_the_forward_pass_gives_what_transformers_gives():
    pixels = np.random.RandomState(1).normal(0, 1, (42, 70, 3)).astype(np.float32)
    tokens = Dinov2("", encoders.tensors()).tokens(pixels)
    expected = [0.13436, 0.31886, 0.85838, 1.23757, -0.66054, -0.18382]
    assert tokens[::3, 0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.skipif(not os.environ.get("KEEPSET_TEST_DINOV2"), reason="set KEEPSET_TEST_DINOV2=1")
def test_the_hubs_weights_give_what_transformers_gives(monkeypatch):
    monkeypatch.delenv(loading.VARIABLE, raising=False)
    tokens = loading.encoder().tokens(pixels_of(Image.fromarray(scene(1)[0]), 56))
    assert tokens[0, :3] == pytest.approx([-0.0552, 2.0351, -0.3538], abs=1e-3)
    assert tokens[-1, :3] == pytest.approx([-0.9316, 3.6515, -1.0100], abs=1e-3)


@pytest.mark.parametrize(("size", "shape"), [((640, 480), (196, 252)), ((900, 2), (14, 4746))])
def test_a_frame_keeps_its_shape_in_whole_patches(size, shape):
    assert pixels_of(Image.new("L", size), 224).shape == (*shape, 3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        (b"not tensors", "does not hold DINOv2"),
        ((2).to_bytes(8, "little") + b"{}", "does not hold DINOv2"),
    ],
)
def test_a_folder_without_the_weights_is_named(tmp_path, monkeypatch, content, cause):
    monkeypatch.setenv(loading.VARIABLE, str(tmp_path))
    if content:
        (tmp_path / loading.FILE).write_bytes(content)
    with pytest.raises(loading.NoEncoder, match=f"{tmp_path.name}.*{cause}"):
        loading.encoder()
