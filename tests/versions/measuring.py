"""What the readers, the checks and the judges' view make of seeded episodes.

No input passes through a lossy codec, whose output differs between machines.
"""

import json

import numpy as np

from checks import smoothness
from checks.assess import assess, checks_for
from checks.batch import Examined, compare, examine
from checks.dataset import dataset_defects
from checks.findings import Finding
from checks.measure import measure
from checks.measurements import Measurements
from checks.relative.reference import Profile, Reference
from checks.rules import actions, pictures, sync, tracks
from checks.rules import joints as joint_rules
from episodes.formats import open_dataset
from episodes.formats.episode import PipelineFlag
from judgments.seeing import view_from
from judgments.signals import seen_signals
from rubrics.files import load
from rubrics.measuring import CheckSettings
from tests import egocentric
from tests.checks.joints import robots
from tests.checks.pictures import reels
from tests.checks.pictures.test_colours import kitchen, profile
from tests.checks.sync import rig
from tests.checks.tracks import hands, scenes
from tests.footage import Take, joints, png, scene, write_lerobot
from tests.formats.logs import recording
from tests.formats.test_hdf5 import write_aloha


def changed(values, where, to):
    values = values.copy()
    values[where] = to
    return values


def recordings(folder):
    frames, stamps = scene(), np.arange(30) / 10
    takes = [
        Take(),
        Take(),
        Take(frames=changed(frames, np.s_[8:], frames[8])),
        Take(frames=changed(frames, np.s_[10:25], 0)),
        Take(state=changed(joints(30), np.s_[5:9, 1], np.nan)),
        Take(timestamps=stamps + (stamps > 1.45)),
        Take(timestamps=changed(stamps, 12, 0.3)),
        Take(task="", entry={"length": 40}),
        Take(length=90),
    ]
    write_lerobot(folder / "lerobot", takes, images=True)
    write_lerobot(folder / "damaged", [Take(), Take(), Take(frames=frames[:20])])
    missing, broken, _ = sorted((folder / "damaged").rglob("*.mp4"))
    missing.unlink()
    broken.write_bytes(b"no video" * 100)
    write_aloha(folder / "aloha.hdf5")
    with recording(folder / "take.mcap") as log:
        for step, pixels in enumerate(frames):
            picture = {"format": "png", "data": png(pixels)}
            state = {"name": ["elbow", "gripper"], "position": [step / 20, float(9 < step < 20)]}
            log.send("/wrist_left", "sensor_msgs/CompressedImage", step / 10, picture)
            log.send("/joint_states", "sensor_msgs/JointState", step / 10, state)
    return {
        f"{name}/{episode.name}": episode
        for name in ("lerobot", "damaged", "aloha.hdf5", "take.mcap")
        for episode in open_dataset(folder / name).episodes
    }


def joint_cases():
    arm, path = robots.arm(), robots.path()
    closing = robots.ramp((0, 1), (5, 1), (5.5, 0), (12, 0), (12.5, 1), (20, 1))
    return {
        "a grasp": robots.gripping(closing, closing),
        "a stuck gripper": robots.gripping(np.ones_like(closing), closing),
        "a frozen joint": robots.robot(changed(arm, np.s_[100:250, 2], arm[100, 2]), path),
        "a jump": robots.robot(changed(arm, np.s_[200, 1], 3), path),
        "a clipped joint": robots.robot(arm.clip(-0.7, 0.7), path),
        "failed inverse kinematics": Measurements(
            logs=[robots.log(robots.trace("ik_failure", changed(0 * closing, np.s_[20:30], 1)))],
            flags=[PipelineFlag(start_s=1, end_s=1.5, label="low confidence")],
        ),
        "an idle end": robots.robot(
            *(changed(one, np.s_[200:], one[200]) for one in (arm, path)),
            change=np.repeat([3.0, 0.1], 200),
        ),
    }


def action_cases():
    arm, path = robots.arm(), robots.path()
    return {
        "a copied action": robots.robot(arm, arm),
        "a dead action": robots.robot(arm, changed(path, np.s_[:, 2], 0)),
        "a late action": robots.robot(arm, robots.path(delay_s=0.5)),
    }


def picture_cases():
    room = reels.fixed(40)
    return {
        "a sharp picture": reels.episode(room),
        "a blur": reels.episode(reels.blurred(room, 15)),
        "glare": reels.episode(reels.lit(room, 6)),
        "repeats": reels.episode(reels.moving(20).repeat(2, axis=0)),
        "a tear": reels.episode(changed(room, np.s_[20, 120:], reels.moving(40)[39, 120:])),
        "a second attempt": reels.episode(np.concatenate([reels.fixed(60), room[:20]])),
        "a slip": reels.episode(changed(room, np.s_[20:], reels.fixed(40, offset=60)[20:])),
    }


def sync_cases():
    left, right = rig.arm(0), rig.arm(1)
    return {
        "a lag": rig.episode([rig.camera(rig.arm(0, rig.TIMES - 0.4))], rig.trace(left)),
        "sped up": rig.episode([], rig.trace(left), stamps_s=(1.4 * rig.TIMES).tolist()),
        "swapped wrists": rig.episode(
            [
                rig.camera(right, "left", mount="wrist", side="left"),
                rig.camera(left, "right", mount="wrist", side="right"),
            ],
            rig.trace(left, name="left arm", side="left"),
            rig.trace(right, name="right arm", side="right"),
        ),
    }


def track_cases():
    hand, other = hands.hand(), hands.hand(0.2)
    real, late = egocentric.take().hands["right"], np.minimum(np.arange(150) + 15, 149)
    slide = scenes.ramp([2.3, 3.5], [0, 0.12]) * (0, -1, 0)
    area = changed(5000 + 2000 * np.sin(np.arange(300) / 20), np.s_[100:150], 500)
    noise = np.random.default_rng(0).normal(0, 0.03, hand.shape)
    return {
        "a stretched finger": hands.tracked(changed(real, np.s_[30:60, 9], real[30:60, 9] + 0.02)),
        "late hands": scenes.scene(
            **{side: points[late] for side, points in scenes.TAKE.hands.items()}
        ),
        "a drifting ball": scenes.scene(ball=scenes.TAKE.ball[:, None, :3, 3] + slide),
        "a lost hand": hands.tracked(changed(hand, np.s_[100:160], np.nan)),
        "a shaking hand": hands.tracked(changed(hand, np.s_[100:160], (hand + noise)[100:160])),
        "a hand at the edge": hands.tracked(hand[:, :, :2] + 0.45, units="normalised"),
        "a leaping mask": Measurements(logs=[hands.logged(area, role="mask_area")]),
        "swapped hands": hands.tracked(
            changed(hand, np.s_[150:], other[150:]), changed(other, np.s_[150:], hand[150:])
        ),
    }


def checks(folder):
    read = recordings(folder)
    found = dict(zip(read, compare([examine(one) for one in read.values()]), strict=True))
    limit = checks_for(CheckSettings(joint_limits={"j0": (-0.5, 2)}))["joint_limit"]
    found["a joint limit"] = assess(with_light(robots.robot(robots.arm())), {"joint_limit": limit})
    found["an odd one among many"] = odd_one()
    found["exchanged colours"] = exchanged_colours()
    found["stale statistics"] = stale_statistics(folder)
    families = joint_rules.FAMILY, actions.FAMILY, pictures.FAMILY, sync.FAMILY, tracks.FAMILY
    measured = joint_cases(), action_cases(), picture_cases(), sync_cases(), track_cases()
    for family, cases in zip(families, measured, strict=True):
        found |= {name: assess(with_light(one), family.checks) for name, one in cases.items()}
    return {name: brief(assessment) for name, assessment in found.items()}


def odd_one():
    """Its motion is rough, and its numbers lie far from those of the batch."""
    shaky = robots.arm() + np.random.default_rng(1).normal(0, 0.05, (robots.ROWS, 6))
    usual, odd = (smoothness.windows(robots.robot(arm)) for arm in (robots.arm(), shaky))
    rows = np.random.default_rng(0).normal(size=(40, 3))
    profiles = [Profile(summary=dict(zip("abc", row, strict=True)), windows=usual) for row in rows]
    rough = Profile(summary={"a": 30, "b": 20, "c": 10}, windows=odd)
    [found] = compare(
        [Examined("odd", assess(Measurements(), {}), rough, None)], Reference.of(profiles)
    )
    return found


def exchanged_colours():
    usual = Reference.of([profile(kitchen(seed)) for seed in range(5)])
    odd = Examined("odd", assess(Measurements(), {}), profile(kitchen()[..., ::-1]), None)
    return compare([odd], usual)[0]


def stale_statistics(folder):
    root = write_lerobot(folder / "stale", [Take()], version="v3.0", images=True)
    degrees = np.degrees(joints(30))
    stats = {key: getattr(degrees, key)(axis=0).tolist() for key in ("min", "max", "mean", "std")}
    (root / "meta/stats.json").write_text(json.dumps({"observation.state": stats}))
    findings = [Finding.of(defect) for defect in dataset_defects(open_dataset(root))]
    return assess(Measurements(), {}).model_copy(update={"findings": findings})


def with_light(measured):
    """Give ordinary brightness to the made-up cameras that have none."""
    cameras = [
        one if len(one.levels) else rig.filmed(np.array(one.change), times=np.array(one.times_s))
        for one in measured.cameras
    ]
    return measured.model_copy(update={"cameras": cameras})


def brief(assessment):
    """All of an assessment that a judge can see."""
    unseen = {
        "findings": {"__all__": {"expected", "remedy", "file", "channels", "habit"}},
        "not_assessed": True,
    }
    unknown = sorted({one.check for one in assessment.not_assessed if one.applies})
    return assessment.model_dump(mode="json", exclude=unseen) | {"unknown": unknown}


def view(folder):
    source = recordings(folder)["take.mcap/take"]
    captions = [{"start_s": 0.5, "end_s": 2, "text": "Lifts the cup"}]
    described = {"metadata": {"site": "north", "operator": "ann"}, "captions": captions}
    source = source.model_validate(source.model_dump() | described | {"root": source.root})
    rubric = load("default").model_copy(update={"show_fields": ("site",)})
    seen = view_from(source, assess(measure(source)), rubric)
    return {
        "an episode with fields and a caption": seen.model_dump(mode="json"),
        "its signals": seen_signals(source, most_rows=6),
    }
