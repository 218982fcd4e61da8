# Demonstrations by a person driving a robot, for imitation learning.
extends: default
brief: >-
  A policy will copy these demonstrations, mistakes included. Keep one only if it reaches the goal
  directly. Look closely at each grasp and release, and at the last second.

reasons:
  - id: task_not_completed
    critical: true
    guidance: At the end, the goal of the instruction has not been reached, or has been undone.
  - id: missed_grasp
    critical: true
    guidance: The gripper closes on nothing or on the wrong object, even if a later try succeeds.
  - id: dropped_object
    critical: true
    guidance: The object slips, or is let go away from its target.
  - id: unsafe_contact
    experts_only: true
    guidance: The robot strikes a person, itself or its surroundings.
  - id: hesitation
    severity: medium
    guidance: The arm waits or wanders for over two seconds. Mark the span, so that it can be trimmed.
    checks: [idle]
  - id: person_in_scene
    severity: medium
    stage: capture
    guidance: Someone reaches in, or moves an object.
  - id: wrong_instruction
    severity: medium
    stage: annotation
    guidance: The instruction is missing, or names another object or place.
    checks: [instruction_missing]
  - id: recording_fault
    stage: capture
    guidance: A camera or signal is missing, frozen, damaged or interrupted.
    checks: [missing_stream, unreadable, frame_count, missing_values, timestamp_gap, camera_frozen,
      camera_black, torn_frame, repeated_frames, out_of_focus, exposure, joint_frozen, gripper_stuck,
      state_jump, camera_lag, cameras_swapped, sped_up, runs_into_next,
      action_copies_state, action_dead, action_trails_state, colours_swapped]

entry_bars:
  false_accept: 50%
