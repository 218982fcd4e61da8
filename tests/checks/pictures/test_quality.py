import numpy as np
import pytest

from checks.relative.reference import Profile, Reference
from checks.rules.pictures import FAMILY
from checks.rules.pictures.focus import low_resolution, out_of_focus
from checks.rules.pictures.light import exposure
from tests.checks.pictures.reels import blurred, episode, fixed, lit, moving, placed

STRETCHES = [(20, 40), (0, 25), (50, 80)]


@pytest.mark.parametrize("film", [fixed, moving])
@pytest.mark.parametrize(("start", "stop"), STRETCHES)
def test_a_blurred_stretch_is_placed(film, start, stop):
    frames = film()
    frames[start:stop] = blurred(frames[start:stop])
    assert placed(out_of_focus(episode(frames))) == [("flag", start / 10, stop / 10)]


def test_an_episode_blurred_throughout_needs_no_other_to_compare_with():
    assert placed(out_of_focus(episode(blurred(fixed(20))))) == [("flag", None, None)]


def test_a_moving_camera_may_blur_gradually_as_it_nears_a_thing():
    frames = moving()
    for index in range(20, 60):
        width = 1 + min(index - 20, 59 - index) / 3
        low = int(width - 1) // 2 * 2 + 1
        mix, frame = (width - low) / 2, frames[index : index + 1]
        frames[index] = (1 - mix) * blurred(frame, low) + mix * blurred(frame, low + 2)
    assert placed(out_of_focus(episode(frames))) == []


@pytest.mark.parametrize("film", [fixed, moving])
@pytest.mark.parametrize(("gain", "look"), [(0.2, "dark"), (0.4, "dark"), (2.2, "bright")])
@pytest.mark.parametrize(("start", "stop"), STRETCHES)
def test_a_badly_exposed_stretch_is_placed(film, gain, look, start, stop):
    frames = film()
    frames[start:stop] = lit(frames[start:stop], gain)
    findings = list(exposure(episode(frames)))
    assert placed(findings) == [("flag", start / 10, stop / 10)]
    assert look in findings[0].message


@pytest.mark.parametrize("gain", [0.2, 3])
def test_an_episode_badly_exposed_throughout_is_flagged(gain):
    assert placed(exposure(episode(lit(fixed(20), gain)))) == [("flag", None, None)]


def test_a_slight_change_of_light_is_sound():
    frames = fixed()
    frames[30:] = lit(frames[30:], 0.8)
    assert placed(exposure(episode(frames))) == []


@pytest.mark.parametrize(
    ("step", "least_px", "levels"),
    [(1, 64, []), (2, 64, ["note"]), (5, 64, ["flag"]), (1, 480, ["flag"]), (2, 96, ["note"])],
)
def test_a_small_picture_is_a_note_unless_tiny_or_under_a_stated_size(step, least_px, levels):
    findings = low_resolution(episode(fixed(2)[:, ::step, ::step]), threshold=least_px)
    assert [finding.level for finding in findings] == levels


@pytest.mark.parametrize(
    ("check", "spoil"),
    [
        ("out_of_focus", lambda frames: blurred(frames, 5)),
        ("exposure", lambda frames: lit(frames, 0.45)),
        ("exposure", lambda frames: lit(frames, 1.6)),
        ("repeated_frames", lambda frames: frames[np.arange(len(frames)) // 2 * 2]),
    ],
)
def test_a_mild_fault_throughout_shows_beside_other_episodes(check, spoil):
    films = [moving(20, seed=seed) for seed in range(6)]
    films[0] = spoil(films[0])
    profiles = [Profile(numbers=FAMILY.numbers(episode(film))) for film in films]
    found = [placed(FAMILY.comparisons[check](each, Reference.of(profiles))) for each in profiles]
    assert found == [[("flag", None, None)]] + [[]] * 5
