"""An MCAP log or a ROS bag as an episode."""

import re
from collections.abc import Iterator

from episodes.formats.episode import Camera, Column, Episode, Log, Role
from episodes.formats.errors import NoEpisode, NotDownloaded, NotRead, Shortage, Unreadable
from episodes.formats.recording import MOST_CHANNELS
from episodes.formats.roles import is_outcome, role_of
from episodes.formats.roles.names import is_instruction, words_of
from episodes.formats.sources import Topic
from episodes.formats.topics.bag import Bag, Files, open_bag
from episodes.formats.topics.cameras import is_depth
from episodes.formats.topics.defects import defects_of
from episodes.formats.topics.numbers import Parts, joints_of, parts_of
from episodes.formats.topics.survey import Seen, Survey

NUMERIC = re.compile(
    r"\b((Float|U?Int)\d+(MultiArray)?|Bool|Imu|Odometry|PoseInFrame"
    r"|(Pose|PoseWithCovariance|Point|Transform|Twist|Wrench)(Stamped)?)$"
)
ROBOT = {"robot", "arm", "tool", "hand", "effector", "flange", "follower", "leader"}
LONGEST_VALUE = 1000


def read_bag(blank: Episode, paths: list[str]) -> list[Episode]:
    """Read a recording's files. `blank` has its name, and what `metadata.csv` says of it."""
    whole = Topic(path=paths[0], later_paths=tuple(paths[1:]), topic="")
    try:
        with open_bag(Files.of(blank.root, whole)) as bag:
            survey = Survey(bag)
    except (Unreadable, NotDownloaded):
        return [_unread(blank, whole)]
    except Shortage:
        raise
    except NotRead as error:
        return [_unread(blank, whole, str(error))]
    heard = [seen for _, seen in sorted(survey.topics.items()) if seen.samples]
    if why := _undecodable(heard):
        return [_unread(blank, whole, why)]
    cameras = [seen for seen in heard if seen.is_camera]
    signals = [(seen, *each) for seen in heard if not seen.is_camera for each in _signals(seen)]
    columns = [column for *_, own in signals for column in own]
    sound = not (bag.cut_short or bag.damaged or bag.lost)
    if sound and not cameras and not any(c.role != "other" or c.channels[1:] for c in columns):
        raise NoEpisode(f"no camera, joint state, pose or array. {survey.describe()}")
    leading = cameras or [seen for seen, *_ in signals]
    origin_s = min((seen.first_s for seen in leading), default=0)

    def source(seen: Seen, joint: str | None = None) -> Topic:
        own = {"topic": seen.topic, "joint": joint, "stamped": seen.stamped}
        return whole.model_copy(update=own | {"origin_s": float(origin_s)})

    metadata = _metadata(bag)
    logs = [Log(name=name, source=source(s, joint), columns=own) for s, name, joint, own in signals]
    found = {
        "instruction": blank.instruction or _instruction(metadata, heard),
        "group": blank.group or metadata.pop("group", ""),
        "metadata": metadata | blank.metadata,
        "cameras": [
            Camera(
                name=seen.topic,
                source=source(seen),
                start_s=seen.first_s - origin_s,
                is_depth=is_depth(seen.topic, seen.fields),
            )
            for seen in cameras
        ],
        "logs": logs if leading else [Log(source=whole, columns=[])],
        "duration_s": max(survey.last_s - origin_s, 0) or None,
        "defects": list(defects_of(bag, survey, paths)),
    }
    return [blank.model_copy(update=found)]


def _unread(blank: Episode, whole: Topic, why: str = "") -> Episode:
    """Without a `why`, reading its one log tells what is wrong with the file."""
    log = Log(source=whole, columns=[])
    return blank.model_copy(update={"logs": [log], "not_read": why})


def _undecodable(topics: list[Seen]) -> str:
    """Names a topic that the checks need, if not one of its first messages decodes."""
    for seen in topics:
        needed = seen.is_camera or seen.type.endswith("JointState")
        if needed and all(sample.fields is None for sample in seen.samples):
            return (
                f"The {seen.type} messages on {seen.topic} cannot be decoded: their encoding, "
                f"{seen.samples[0].encoding[:40]}, or their schema is not supported."
            )
    return ""


def _signals(seen: Seen) -> Iterator[tuple[str, str | None, list[Column]]]:
    """Each log of the topic: its name, the joint that marks its messages, and its columns."""
    if is_outcome(seen.topic):
        return
    samples = [parts for each in seen.samples if (parts := parts_of(each.fields or {}))]
    is_joints = joints_of(seen.fields) is not None
    # An arm and its gripper often publish their own joints on one topic, each at its own rate.
    senders: dict[frozenset[str], list[Parts]] = {}
    for parts in samples:
        senders.setdefault(frozenset(next(iter(parts.values()))), []).append(parts)
    apart = sum(map(len, senders)) == len(frozenset[str]().union(*senders))
    if is_joints and len(senders) > 1 and apart:
        for joints, own in senders.items():
            name = f"{seen.topic}[{min(joints)}]"
            yield name, min(joints), _columns(seen, name, own)
    elif columns := _columns(seen, seen.topic, samples):
        yield seen.topic, None, columns


def _columns(seen: Seen, name: str, samples: list[Parts]) -> list[Column]:
    channels: Parts = {}
    for parts in samples:
        for part, values in parts.items():
            channels.setdefault(part, {}).update(values)
    columns = [
        Column(
            name=f"{name}.{part}" if part else name,
            role=_role(seen, part, main=not part or "" not in channels),
            channels=list(names),
        )
        for part, names in channels.items()
        if len(names) <= MOST_CHANNELS and not is_outcome(part)
    ]
    is_array = seen.fields.keys() - {"timestamp", "header"} in ({"data"}, {"values"})
    known = NUMERIC.search(seen.type) or joints_of(seen.fields) or _is_pose(seen)
    numeric = known or (is_array and "Bytes" not in seen.type)
    return columns if numeric or any(column.role != "other" for column in columns) else []


def _role(seen: Seen, part: str, *, main: bool) -> Role:
    if joints_of(seen.fields) is not None:
        kind = "command" if "points" in seen.fields else "joint"
        role = role_of(f"{seen.topic} {kind}")
        return role if not part or (main and role == "action") else "other"
    if part:
        return "action" if role_of(seen.topic) == "action" else role_of(part)
    if _is_pose(seen) and words_of(seen.topic) & ROBOT:
        return role_of(f"{seen.topic} state")
    return role_of(seen.topic)


def _is_pose(seen: Seen) -> bool:
    return "orientation.w" in parts_of(seen.fields).get("", {}) and "Imu" not in seen.type


def _metadata(bag: Bag) -> dict[str, str]:
    records = (record for contents in bag.contents for record in contents.metadata.values())
    pairs = (pair for record in records for pair in record.items())
    return {
        key.replace("\0", ""): value.replace("\0", "")
        for key, value in pairs
        if len(value) <= LONGEST_VALUE
    }


def _instruction(metadata: dict[str, str], topics: list[Seen]) -> str:
    texts = [metadata.pop(key) for key in list(metadata) if is_instruction(key)]
    for seen in topics:
        if is_instruction(seen.topic.rpartition("/")[2]):
            texts += [text for text in map(seen.fields.get, ("data", "text")) if type(text) is str]
    text = next(filter(str.strip, texts), "")
    return text.encode(errors="replace").decode().replace("\0", "").strip()
