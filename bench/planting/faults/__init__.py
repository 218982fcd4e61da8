"""Each kind of fault, under the id of the check that should name it, and the rigs it can befall."""

from planting.fault import Planter
from planting.faults import actions, clocks, episodes, files, hands, joints, pictures, sight, tracks
from planting.rigs import LEROBOT, ROBOTS

# The CR5 is commanded in velocities, logs no gripper state, and carries its camera.
FOLLOWERS = FIXED_CAMERAS = ("g1", "droid")
ONE_HAND = ("hand", "hand", "hand-in-view")

RIGS: dict[Planter, tuple[str, ...]] = {
    joints.missing_values: ROBOTS,
    joints.joint_frozen: ROBOTS,
    joints.gripper_stuck: FOLLOWERS,
    joints.state_jump: ROBOTS,
    joints.saturation: ROBOTS,
    actions.action_copies_state: ROBOTS,
    actions.action_dead: ROBOTS,
    actions.action_trails_state: ROBOTS,
    actions.command_wraps: FOLLOWERS,
    tracks.track_jitter: ONE_HAND,
    tracks.track_gap: ONE_HAND,
    tracks.track_swap: ("hands-apart", "hands-centred"),
    tracks.out_of_frame: ("hand-in-view",),
    tracks.mask_jump: ("hand-in-view",),
    sight.track_lag: ("egodex",),
    sight.hands_out_of_view: ("egodex",),
    hands.steady_jitter: ("egodex",),
    hands.filled_gap: ("egodex",),
    hands.disguised_gap: ("egodex",),
    hands.hands_exchanged: ("egodex",),
    hands.finger_stretches: ("egodex",),
    hands.finger_bends_back: ("egodex",),
    files.missing_stream: ROBOTS,
    files.unreadable: ROBOTS,
    files.instruction_missing: LEROBOT,
    files.index_mismatch: LEROBOT,
    files.stale_stats: LEROBOT,
    clocks.clock: LEROBOT,
    clocks.camera_lag: ROBOTS,
    pictures.camera_frozen: ROBOTS,
    pictures.camera_black: ROBOTS,
    pictures.torn_frame: ROBOTS,
    pictures.repeated_frames: ROBOTS,
    pictures.out_of_focus: ROBOTS,
    pictures.exposure: ROBOTS,
    pictures.colours_swapped: LEROBOT,
    pictures.camera_slip: FIXED_CAMERAS,
    clocks.sped_up: FOLLOWERS,
    episodes.runs_into_next: ROBOTS,
    episodes.idle: ROBOTS,
    episodes.duplicate_episode: ROBOTS,
    episodes.length_outlier: LEROBOT,
    clocks.timestamp_gap: LEROBOT,
    files.frame_count: LEROBOT,
}
KINDS = {planter.__name__: planter for planter in RIGS}
NAMED_BY = {
    "command_wraps": "state_jump",
    "hands_out_of_view": "out_of_frame",
    "steady_jitter": "track_jitter",
    "filled_gap": "track_gap",
    "disguised_gap": "track_gap",
    "hands_exchanged": "track_swap",
    "finger_stretches": "track_shape",
    "finger_bends_back": "track_shape",
}
"""The check that should name a kind, where that is not the kind's own name."""
