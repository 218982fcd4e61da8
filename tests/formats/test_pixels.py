import numpy as np
import pytest

from episodes.formats.pictures import from_pixels


@pytest.mark.parametrize(
    ("shape", "kind"), [((8, 8), "u4"), ((8, 8), "i4"), ((8, 8, 3), "u2"), ((8, 8, 4), "u2")]
)
def test_deep_pictures_keep_their_values(shape, kind):
    pixels = np.random.default_rng(0).integers(0, 60_000, shape).astype(kind)
    picture = from_pixels(pixels, is_depth=len(shape) == 2)
    np.testing.assert_array_equal(picture.to_ndarray(), pixels)
