"""Hands drawn over the pictures that a model gets."""

from io import BytesIO

import numpy as np
from PIL import Image

from episodes.formats import open_dataset
from evaluators.builtin.base import Case
from evaluators.calls.model import Model
from evaluators.evidence import figures
from evaluators.evidence.layout import arrange
from evaluators.watchers.single_look import SingleLook
from rubrics import files
from tests import egocentric
from tests.evidence import filming
from tests.watchers.scripted import text_of

TAKE = egocentric.take(seconds=0.5, size=(480, 360))
UNCALLED = Model(name="judge", api="openai", url="http://127.0.0.1:9/v1", key_variable=None)


def worn(folder, take=TAKE):
    egocentric.write_egodex(folder / "data/0", take)
    return filming.footage(open_dataset(folder / "data").episodes[0], folder, 0.5)


def pixels(picture):
    return np.asarray(Image.open(BytesIO(picture.jpeg)), np.int16)


def test_the_stamped_frames_hand_is_drawn_and_the_plain_picture_stays_plain(tmp_path):
    footage = worn(tmp_path)
    [[tile]] = arrange(((480, 360),), 1, "high").tiles
    for time_s, row in ((0.1, 3), (0.29, 8)):
        [drawn], [plain] = footage.with_tracks().moments([time_s]), footage.moments([time_s])
        x, y = (TAKE.pixels(TAKE.hands["right"])[row] + (tile.left, tile.top)).astype(int).T
        greener = [pixels(one)[y, x, 1] - pixels(one)[y, x, 0] for one in (drawn, plain)]
        assert greener[0].min() > 40 > greener[1].max()


def test_another_pass_over_the_same_video_gets_its_own_pictures(tmp_path):
    footage = worn(tmp_path)
    [before] = footage.with_tracks().moments([0.2])
    moved = TAKE.with_hand("right", TAKE.hands["right"] + 0.02)
    (egocentric.write_egodex(tmp_path / "again/0", moved)).replace(tmp_path / "data/0.hdf5")
    assert footage.with_tracks().moments([0.2])[0].jpeg != before.jpeg


def test_only_a_model_that_is_shown_tracks_is_told_of_them(tmp_path):
    def asked(footage, **settings):
        evaluator = SingleLook(name="look", model=UNCALLED, **settings)
        case = Case(footage._view, footage, files.load("default"), {}, None)
        [planned] = evaluator.plan(case)
        told = figures.EXPLANATION in text_of(planned.question)
        return told, planned.question.parts[1].jpeg, evaluator.settings()

    footage = worn(tmp_path)
    plain, drawn = asked(footage), asked(footage, draw_tracks=True)
    assert (plain[0], drawn[0]) == (False, True)
    assert plain[1] != drawn[1]
    assert plain[2] != drawn[2]

    bare = filming.footage(filming.episode(tmp_path, filming.camera(tmp_path)), tmp_path)
    assert asked(bare, draw_tracks=True)[:2] == asked(bare)[:2]
