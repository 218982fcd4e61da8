"""Is the motion rougher than in other episodes? A smooth episode can fail, so these are notes."""

from collections.abc import Iterator

import numpy as np

from checks.findings import Finding, NotAssessed, Outcome
from checks.relative.reference import Profile, Reference, Window
from checks.series import runs
from checks.smoothness import MEASURES

WARNING_Z = 2.0
AGREEING = 2


def rough_motion(profile: Profile, reference: Reference) -> Iterator[Outcome]:
    if not profile.windows:
        why = "No measured joints move at a varying speed for as long as one window."
        yield NotAssessed(check="rough_motion", why=why, applies=False)
        return
    if not any(name in reference.windows and reference.windows[name].spread for name in MEASURES):
        why = "Too few episodes that differ are at hand to say what is usual."
        yield NotAssessed(check="rough_motion", why=why, applies=False)
        return
    scores = [_warnings(window, reference) for window in profile.windows]
    for start, stop in runs(np.array([len(each) >= AGREEING for each in scores])):
        worst = max(scores[start:stop], key=lambda each: max(each.values()))
        told = ", ".join(f"{MEASURES[name].label} {z:.1f}" for name, z in worst.items())
        yield Finding(
            check="rough_motion",
            level="note",
            start_s=profile.windows[start].start_s,
            end_s=profile.windows[stop - 1].end_s,
            message=f"The motion is rough relative to the batch (robust z: {told}).",
            expected=f"A robust z under {WARNING_Z:g}.",
            remedy="Look for hesitation, tremor or a badly tuned controller.",
            value=round(max(worst.values()), 2),
        )


def _warnings(window: Window, reference: Reference) -> dict[str, float]:
    """The robust z of each measure that warns, signed so that more is rougher."""
    scores = {
        name: measure.rougher * (window.numbers[name] - usual.median) / usual.spread
        for name, measure in MEASURES.items()
        if name in window.numbers and (usual := reference.windows.get(name)) and usual.spread
    }
    return {name: z for name, z in scores.items() if z >= WARNING_Z}
