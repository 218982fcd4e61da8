"""How many grasps and releases are found when no name says which channel is a gripper.

DATA holds droid-three-cameras, lerobot-v21-cr5 and lerobot-v21-g1. Two-arm episodes are made of
two real DROID logs side by side. An event is right if the untouched log, with its names, gives
one of its kind within half a second. Last, it counts the arm joints that are taken for grippers.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path

import click
import numpy as np
import pyarrow.parquet as pq

from checks.channels import channels
from checks.events import events
from checks.findings import Event
from checks.measurements import Logbook, Measurements, Trace
from checks.series import Floats

WITHIN_S = 0.5
DROID_RATE = 15
TICKS_A_RADIAN = 4096 / (2 * np.pi)
SHUFFLES = 5


@dataclass(frozen=True)
class Take:
    signals: dict[str, Floats]
    grippers: list[int]
    rate: int = DROID_RATE

    def episode(self, *, named: bool = False) -> Measurements:
        traces = [
            Trace(
                name=role,
                role="state" if role == "state" else "action",
                values=values.astype(np.float32),
                names=[f"motor_{index}" for index in range(values.shape[1])],
                grippers=self.grippers if named else None,
            )
            for role, values in self.signals.items()
        ]
        times = (np.arange(len(traces[0].values)) / self.rate).round(4).tolist()
        return Measurements(logs=[Logbook(name="log", times_s=times, traces=traces)])

    def mapped(self, change: Callable[[Floats], Floats]) -> "Take":
        return replace(self, signals={role: change(v) for role, v in self.signals.items()})

    def in_units(
        self, joint: Callable[[Floats], Floats], grip: Callable[[Floats], Floats]
    ) -> "Take":
        def convert(values: Floats) -> Floats:
            is_gripper = np.isin(np.arange(values.shape[1]), self.grippers)
            return np.where(is_gripper, grip(values), joint(values))

        return self.mapped(convert)

    def shuffled(self, rng: np.random.Generator) -> "Take":
        """Channels that only the action has are shuffled into it alone."""
        order = rng.permutation(max(values.shape[1] for values in self.signals.values()))
        mixed = self.mapped(lambda values: values[:, order[order < values.shape[1]]])
        return replace(mixed, grippers=np.flatnonzero(np.isin(order, self.grippers)).tolist())

    def only(self, role: str) -> "Take":
        return replace(self, signals={role: self.signals[role]})


def side_by_side(left: Take, right: Take) -> Take:
    """Six joints and a gripper each. The arm that finishes first then rests."""
    rows = max(len(arm.signals["state"]) for arm in (left, right))
    arms = [
        arm.mapped(lambda v: np.pad(v[:, 1:], ((0, rows - len(v)), (0, 0)), mode="edge"))
        for arm in (left, right)
    ]
    signals = {role: np.hstack([arm.signals[role] for arm in arms]) for role in left.signals}
    return Take(signals, [6, 13])


def with_a_base(take: Take, rng: np.random.Generator) -> Take:
    """Two more commands: a base that drives, and then turns, for two seconds each."""
    action = take.signals["action"]
    base = np.zeros((len(action), 2))
    start = rng.integers(len(action) - 4 * take.rate)
    base[start : start + 2 * take.rate, 0] = 0.3
    base[start + 2 * take.rate : start + 4 * take.rate, 1] = -0.5
    return replace(take, signals=take.signals | {"action": np.hstack([action, base])})


def in_ticks(values: Floats) -> Floats:
    return np.round(values * TICKS_A_RADIAN / 2) + 2048


def from_half_open(take: Take) -> Take:
    """Each gripper that is used narrows to a quarter in its first second, and works within that."""
    ready = np.interp(np.arange(len(take.signals["state"])) / take.rate, [0.6, 1.1], [0, 0.75])
    return take.in_units(np.array, lambda shut: ready[:, None] * shut.any(axis=0) + shut / 4)


Variant = Callable[[Take, np.random.Generator], Take]
VARIANTS: dict[str, Variant] = {
    "As recorded": lambda take, _: take,
    "Channels shuffled": Take.shuffled,
    "Degrees, opening in metres": lambda take, rng: take.in_units(
        np.degrees, lambda shut: 0.085 * (1 - shut)
    ).shuffled(rng),
    "Servo ticks": lambda take, _: take.in_units(in_ticks, lambda shut: in_ticks(1 - shut)),
    "With a mobile base": with_a_base,
    "Thick things: closes by 15%": lambda take, _: take.in_units(np.array, lambda s: 1 - 0.15 * s),
    "Thin things: from a quarter open": lambda take, _: from_half_open(take),
    "No commands, shuffled": lambda take, rng: take.only("state").shuffled(rng),
    "No readings, shuffled": lambda take, rng: take.only("action").shuffled(rng),
}


def droid(data: Path) -> Iterator[Take]:
    for file in sorted(data.glob("droid-three-cameras/annotation/*/*.json")):
        log = json.loads(file.read_text())
        signals = {
            role: np.column_stack([log[f"{key}.joint_position"], log[f"{key}.gripper_position"]])
            for role, key in (("state", "observation.state"), ("action", "action"))
        }
        yield Take(signals, [7])


def lerobot(folder: Path, grippers: list[int]) -> Iterator[Take]:
    rate = json.loads((folder / "meta/info.json").read_text())["fps"]
    for file in sorted(folder.glob("data/*/*.parquet")):
        table = pq.read_table(file).to_pydict()
        signals = {"state": table["observation.state"], "action": table["action"]}
        yield Take({role: np.array(rows) for role, rows in signals.items()}, grippers, rate)


def count_right(found: list[Event], expected: list[Event]) -> int:
    left = list(expected)
    for event in found:
        near = [
            e for e in left if e.kind == event.kind and abs(e.time_s - event.time_s) <= WITHIN_S
        ]
        if near:
            left.remove(near[0])
    return len(expected) - len(left)


def report_events(arms: list[Take], rng: np.random.Generator) -> None:
    known = [(arm, events(arm.episode(named=True))) for arm in arms]
    pairs = [(side_by_side(a, b), x + y) for (a, x), (b, y) in permutations(known, 2) if x + y]
    click.echo("| Two arms, unnamed | Episodes with a grasp found | Events right | Spurious |")
    click.echo("|---|---|---|---|")
    for name, vary in VARIANTS.items():
        total = Counter[str]()
        for take, expected in pairs:
            found = events(vary(take, rng).episode())
            right = count_right(found, expected)
            grasped = count_right([e for e in found if e.kind == "grasp"], expected) > 0
            total.update(grasped=grasped, right=right, due=len(expected), found=len(found))
        click.echo(
            f"| {name} | {total['grasped']} of {len(pairs)} | {total['right']} of {total['due']} "
            f"| {total['found'] - total['right']} |"
        )


def report_joints(rigs: dict[str, list[Take]], rng: np.random.Generator) -> None:
    click.echo("\n| Unnamed and shuffled | Logs | With an arm joint taken for a gripper |")
    click.echo("|---|---|---|")
    for rig, takes in rigs.items():
        for label, some in (
            (rig, takes),
            (f"{rig}, no commands", [t.only("state") for t in takes]),
        ):
            mixed = [take.shuffled(rng) for take in some for _ in range(SHUFFLES)]
            click.echo(f"| {label} | {len(mixed)} | {sum(map(mistakes_a_joint, mixed))} |")


def mistakes_a_joint(take: Take) -> bool:
    widest = max(values.shape[1] for values in take.signals.values())
    return any(
        # A state that is narrower than its action lacks the gripper.
        each.is_gripper and (each.index not in take.grippers or len(each.trace.names) < widest)
        for each in channels(take.episode())
    )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def main(data: Path, seed: int) -> None:
    rng, arms = np.random.default_rng(seed), list(droid(data))
    report_events(arms, rng)
    cr5 = list(lerobot(data / "lerobot-v21-cr5", [6]))
    g1 = list(lerobot(data / "lerobot-v21-g1", [*range(14, 26)]))
    report_joints({"DROID": arms, "CR5": cr5, "G1": g1}, rng)


if __name__ == "__main__":
    main()
