# Footage for models that learn what happens next. They need mistakes as much as successes.
extends: default
task: Record truthfully what the robot's actions cause.
brief: >-
  Keep mistakes, and mark them. Drop an episode only when the recording misleads: the picture and
  the actions disagree, or something changes with no visible cause.

reasons:
  - id: recovered_mistake
    severity: low
    guidance: A miss, slip or collision that is then put right. Keep it, and mark the whole span.
  - id: task_not_completed
    severity: low
    guidance: The attempt fails. Keep it, and mark where.
  - id: out_of_step
    critical: true
    stage: capture
    guidance: The picture runs ahead of, or behind, the logged actions.
    checks: [camera_lag, cameras_swapped, sped_up]
  - id: unexplained_change
    critical: true
    stage: capture
    guidance: The scene changes through a cut, a reset or a hand outside the picture.
    checks: [runs_into_next]
  - id: wrong_instruction
    severity: medium
    stage: annotation
    guidance: The instruction describes something else.
  - id: recording_fault
    stage: capture
    guidance: A camera or signal is missing, frozen, damaged or interrupted.
    checks: [missing_stream, unreadable, frame_count, missing_values, timestamp_gap, camera_frozen,
      camera_black, torn_frame, repeated_frames, out_of_focus, exposure, joint_frozen, gripper_stuck,
      state_jump,
      action_copies_state, action_dead, action_trails_state, colours_swapped]

tags:
  - id: different_task
    different_job: false
    guidance: An attempt at some other task. It still shows how the world behaves.
