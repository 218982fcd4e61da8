"""Checks on what the cameras show."""

from checks.family import Family
from checks.rules.pictures import batch, colours, focus, light, repeats, run_on, slip, tears

FAMILY = Family(
    checks={
        "torn_frame": tears.torn_frame,
        "repeated_frames": repeats.repeated_frames,
        "out_of_focus": focus.out_of_focus,
        "exposure": light.exposure,
        "low_resolution": focus.low_resolution,
        "camera_slip": slip.camera_slip,
        "runs_into_next": run_on.runs_into_next,
    },
    numbers=lambda episode: batch.numbers(episode) | colours.numbers(episode),
    comparisons={
        "out_of_focus": batch.softer_than_usual,
        "exposure": batch.lit_unlike_usual,
        "repeated_frames": batch.repeats_more_than_usual,
        "colours_swapped": colours.colours_swapped,
    },
)
