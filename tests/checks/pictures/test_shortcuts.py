"""Work that is spared where it could find nothing, and footage at the very edge of that."""

import numpy as np
import pytest

from checks.rules.pictures import focus, repeats
from checks.rules.pictures.viewpoint import is_steady
from tests.checks.pictures.reels import fixed, footage, moving


@pytest.mark.parametrize(("share", "found"), [(0.999, []), (1, [((8, 16), "flag")])])
def test_a_steady_camera_is_blurred_from_the_very_threshold(share, found):
    widths = np.full(20, 4, np.float32)
    widths[8:16] *= share * focus.SOFTER
    camera = footage(fixed(20)).model_copy(update={"edge_width": widths})
    assert list(focus._blurs(camera, 4)) == found


@pytest.mark.parametrize(("habit", "longer"), [(1, 0), (2, 0), (1, 1)])
def test_holds_stutter_once_some_are_a_frame_longer_than_the_rest(habit, longer):
    lengths = np.full(200, habit)
    lengths[100:160] += longer
    starts = lengths.cumsum() - lengths
    found = repeats._stutters(footage(fixed(2)), repeats.Holds(starts, lengths), None)
    assert [span for span, _ in found] == [(starts[100], starts[160])] * longer


def test_cameras_asked_about_in_turn_keep_their_own_steadiness():
    still, carried = footage(fixed(20)), footage(moving(20))
    worn = still.model_copy(update={"mount": "wrist"})
    asked = [still, still, carried, still, worn]
    assert [is_steady(camera) for camera in asked] == [True, True, False, True, False]
