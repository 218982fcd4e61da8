# A starting point for any robot dataset. Copy it, or begin your own file with `extends: default`.
task: Do what the episode's instruction says.
brief: >-
  Keep an episode if you would be glad to see a policy copy it. Choose Rework if a trim or another
  fix would make it so. Otherwise reject it, and mark where it goes wrong.

reasons:
  - id: task_not_completed
    critical: true
    guidance: At the end, the goal of the instruction has not been reached, or has been undone.
  - id: poor_execution
    severity: medium
    guidance: The goal is reached after fumbles, collisions or long hesitation.
    checks: [idle]
  - id: wrong_instruction
    severity: medium
    stage: annotation
    guidance: The instruction is missing, or describes something else.
    checks: [instruction_missing]
  - id: recording_fault
    stage: capture
    guidance: A camera or signal is missing, frozen, damaged or interrupted.
    checks: [missing_stream, unreadable, frame_count, missing_values, timestamp_gap, camera_frozen,
      camera_black, torn_frame, repeated_frames, out_of_focus, exposure, joint_frozen, gripper_stuck,
      state_jump, camera_lag, cameras_swapped, sped_up, runs_into_next,
      action_copies_state, action_dead, action_trails_state, colours_swapped]

tags:
  - id: different_task
    guidance: A sound attempt at some other task.

# A flag from one of these checks decides the episode before any judge sees it.
gates:
  - check: missing_stream
  - check: unreadable
  - check: frame_count
    verdict: rework
  - check: missing_values
  - check: duplicate_episode
  - check: camera_black
    min_seconds: 1
  - check: camera_frozen
    min_seconds: 1

ceilings:
  false_accept: 5%  # of the episodes in a critical class, the most that a panel may keep
  false_drop: 10%   # of the episodes that experts keep, the most that a panel may drop
seats: 3
audits:
  fresh_rate: 5%
