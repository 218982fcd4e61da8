"""A week of daily batches through the real commands: `python -m bench.week`.

Each clip shows a gripper that carries a block across a table. In a bad one the block slips out on
the way. The experts are played from `keepset queue`, with the simulator's labels.
"""

import argparse
import csv
import io
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from bench.processes import KEEPSET
from records.layout import EXPORT_BUNDLE, EXPORT_KEY
from tests.footage import HEIGHT, WIDTH, write_video

FRAMES, BAD_SHARE, TARGET = 15, 0.2, 0.45
TASK = "Carry the block across the table."


def film(rng, *, slips):
    tiles = rng.integers(10, 150, (HEIGHT // 8, WIDTH // 8, 1)).repeat(3, axis=2)
    frames = np.stack([tiles.repeat(8, axis=0).repeat(8, axis=1)] * FRAMES)
    size, top, colour = rng.integers(18, 23), rng.integers(20, 40), rng.integers(190, 250, 3)
    path = np.linspace(rng.integers(0, 8), WIDTH - size - rng.integers(0, 8), FRAMES).astype(int)
    last_held = rng.integers(2, FRAMES - 2) if slips else FRAMES
    for number, (frame, x) in enumerate(zip(frames, path, strict=True)):
        left = path[min(number, last_held)]
        frame[top : top + size, left : left + size] = colour
        frame[:top, x + 6 : x + 12] = 170
    return (frames + rng.integers(-3, 4, frames.shape)).astype(np.uint8)


def record(folder, count, seed):
    """Write one day's clips. Returns whether each is bad, by its name."""
    is_bad = np.random.default_rng(seed).permutation(count) < BAD_SHARE * count
    names = [f"episode_{index:06}" for index in range(count)]
    if not (listing := folder / "metadata.csv").exists():
        for index, name in enumerate(names):
            frames = film(np.random.default_rng([*seed, index]), slips=is_bad[index])
            write_video(folder / f"{name}.mp4", frames)
        listing.write_text("file_name,task\n" + "".join(f"{name}.mp4,{TASK}\n" for name in names))
    return dict(zip(names, is_bad.tolist(), strict=True))


class Team:
    def __init__(self, folder, *, at_a_time, reason, verbose):
        self.folder, self.at_a_time, self.reason, self.verbose = folder, at_a_time, reason, verbose
        ours = ("KEEPSET_", "DJANGO_", "DATABASE_URL", "REDIS_URL", "OPENAI_", "ANTHROPIC_")
        self.env = {name: one for name, one in os.environ.items() if not name.startswith(ours)}
        self.env["KEEPSET_HOME"] = str(folder / "home")
        self.is_bad, self.labelled = {}, set()

    def keepset(self, *arguments, codes=(0,)):
        command = [*KEEPSET, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, capture_output=True, text=True, check=False
        )
        if done.returncode not in codes or "Traceback" in done.stderr:
            sys.exit(f"keepset {arguments[0]} failed:\n{done.stdout}{done.stderr}")
        if self.verbose and arguments[0] != "queue":
            print(f"$ keepset {' '.join(command[len(KEEPSET) :])}\n{done.stdout}", flush=True)
        return done

    def empty_the_queue(self):
        """Returns how many labels that took."""
        before = len(self.labelled)
        limit = ["--limit", self.at_a_time] if self.at_a_time else []
        while rows := list(csv.DictReader(io.StringIO(self.keepset("queue", *limit).stdout))):
            with (self.folder / "simulator-labelled.csv").open("w", newline="") as file:
                writer = csv.DictWriter(file, [*rows[0], "verdict", "reason"])
                writer.writeheader()
                writer.writerows(row | self._answer(row) for row in rows)
            self.keepset("label", "simulator-labelled.csv")
            self.labelled.update((row["batch"], row["episode"]) for row in rows)
        return len(self.labelled) - before

    def mistakes(self):
        """How many bad episodes were kept, and how many good ones dropped."""
        self.keepset("export", "table", "--format", "decisions")
        with (self.folder / "table/decisions.csv").open(newline="") as file:
            rows = list(csv.DictReader(file))
        seen = Counter(
            (self.is_bad[r["batch"], r["episode"]], r["verdict"] == "keep") for r in rows
        )
        return seen[True, True], seen[False, False]

    def _answer(self, row):
        if self.is_bad[row["batch"], row["episode"]]:
            return {"verdict": "reject", "reason": self.reason}
        return {"verdict": "keep"}


def live_a_week(team, options):
    """Returns the share of episodes that nobody labelled."""
    for day in range(1, options.days + 1):
        folder = options.cache / f"{options.seed}-{options.episodes}" / f"day-{day}"
        recorded = record(folder, options.episodes, [options.seed, day])
        team.is_bad |= {(folder.name, name): bad for name, bad in recorded.items()}
        team.keepset("run", folder, "--project", "week", "--seed", options.seed)
        print(f"Day {day}: {team.empty_the_queue()} labels of {len(recorded)}", flush=True)

    print(team.keepset("release", "--dry-run").stdout.splitlines()[0])
    team.keepset("release", codes=(0, 1))
    print(f"Release: {team.empty_the_queue()} labels")
    print(*team.keepset("release").stdout.splitlines()[1:3], sep="\n")
    print(team.keepset("export", "kept").stdout.splitlines()[0])
    bundle, key = (f"kept/{name}" for name in (EXPORT_BUNDLE, EXPORT_KEY))
    team.keepset("verify", bundle, "--key", key, "--data", "kept")
    print("The export verifies.")

    total, bad = len(team.is_bad), sum(team.is_bad.values())
    kept, dropped = team.mistakes()
    print(f"Bad episodes kept: {kept} of {bad}. Good episodes dropped: {dropped} of {total - bad}.")
    return 1 - len(team.labelled) / total


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=5)
    parser.add_argument("--episodes", type=int, default=300, help="Each day")
    parser.add_argument("--at-a-time", type=int, default=48, help="0 labels the whole queue")
    parser.add_argument("--reason", default="task_not_completed", help="On Rejects; may be empty")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "keepset-week"))
    parser.add_argument("--verbose", action="store_true", help="Show what each command prints")
    options = parser.parse_args()
    options.cache = options.cache.absolute()
    with tempfile.TemporaryDirectory() as folder:
        team = Team(
            Path(folder),
            at_a_time=options.at_a_time,
            reason=options.reason,
            verbose=options.verbose,
        )
        spared = live_a_week(team, options)
    print(f"Never labelled: {spared:.1%}, for a target of {TARGET:.0%}.")
    sys.exit(spared < TARGET)


if __name__ == "__main__":
    main()
