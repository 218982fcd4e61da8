"""Every flag that `keepset check` raises on untouched public recordings, and whether it is wanted.

Each folder of DATA is checked as it lies. `untouched.csv` holds a label for each flag, given by a
model that looked at the frames and signals. The command fails if a flag has no label, if fewer than
80% are wanted, or if more than 5% of the sound episodes carry one. An episode is sound if none of
its flags is wanted.
"""

import csv
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from planting.rigs import load
from processes import KEEPSET

LABELS = Path(__file__).with_suffix(".csv")
KEY = ("dataset", "episode", "check", "stream", "start_s")
# A few generated frames that show a layout, and no recording.
GENERATED = {"lerobot-layouts"}
# A plain reading finds its videos, and not the joints in its JSON files.
DESCRIBED = {"droid": "droid-three-cameras, with its logs"}
WANTED, ON_SOUND = 0.8, 0.05


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
def main(data: Path) -> None:
    with LABELS.open(newline="") as file:
        labels = {tuple(row[field] for field in KEY): row for row in csv.DictReader(file)}
    counts, sound, marked = Counter(), 0, 0
    with TemporaryDirectory() as scratch:
        for dataset, folder in datasets(data, Path(scratch)):
            if (report := check(folder)) is None:
                print(f"{dataset}: no episodes are read")
                continue
            print(f"{dataset}: {len(report['episodes'])} episodes")
            for episode in [{"episode": "", "findings": report["findings"]}, *report["episodes"]]:
                own = list(labelled(dataset, episode, labels))
                counts.update(own)
                if episode["episode"] and not episode["not_read"] and "wanted" not in own:
                    sound, marked = sound + 1, marked + bool(own)
    total = counts.total()
    print(f"\n{total} flags: " + ", ".join(f"{count} {label}" for label, count in counts.items()))
    print(f"Wanted: {counts['wanted'] / total:.1%}")
    print(f"Sound episodes with a flag: {marked} of {sound} ({marked / sound:.1%})")
    if counts["unlabelled"] or counts["wanted"] < WANTED * total or marked > ON_SOUND * sound:
        sys.exit(1)


def datasets(data, scratch):
    for folder in sorted(data.iterdir()):
        if folder.is_dir() and folder.name not in GENERATED:
            yield folder.name, folder
    for name, title in DESCRIBED.items():
        rig = load(data, name)
        for take in rig.takes:
            rig.write(take, scratch / name / take.name)
        yield title, scratch / name


def check(folder):
    done = subprocess.run([*KEEPSET, "check", folder, "--json"], capture_output=True, text=True)
    if "Traceback" in done.stderr:
        sys.exit(done.stderr)
    return json.loads(done.stdout) if done.stdout else None


def labelled(dataset, episode, labels):
    """Prints each flag and gives its label."""
    for flag in episode["findings"]:
        if flag["level"] == "flag":
            start = "" if flag["start_s"] is None else f"{flag['start_s']:.1f}"
            key = dataset, episode["episode"], flag["check"], flag["stream"] or "", start
            label = labels.get(key, {"label": "unlabelled"})["label"]
            print(f"  {label:<10} {' '.join(filter(None, key[1:]))}: {flag['message']}")
            yield label


if __name__ == "__main__":
    main()
