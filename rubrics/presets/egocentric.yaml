# Head-mounted video of people's hands, to be tracked and retargeted to a robot.
extends: default
brief: >-
  The hands' motion becomes a robot's. Keep an episode if both the work and the hands can be followed
  throughout. Name the first stage at which it went wrong: capture, tracking or retargeting.

reasons:
  - id: task_not_completed
    critical: true
    guidance: The activity is abandoned, or ends short of its goal.
  - id: hands_hidden
    severity: medium
    stage: capture
    guidance: A working hand leaves the picture or is covered during contact with an object.
    checks: [out_of_frame]
  - id: camera_moved
    stage: capture
    guidance: The camera slips on the head, or is taken off.
    checks: [camera_slip]
  - id: private_content
    stage: capture
    experts_only: true
    guidance: A face, a screen or a document can be recognised.
  - id: identity_swap
    critical: true
    stage: tracking
    guidance: The track of one hand or object jumps to another.
    checks: [track_swap]
  - id: track_lost
    severity: medium
    stage: tracking
    guidance: The track shakes, drifts or vanishes while the hand is in plain view.
    checks: [track_jitter, track_gap, mask_jump, track_lag, track_shape, track_drift]
  - id: contact_untracked
    stage: tracking
    guidance: The track is missing or filled in just as the hand grasps or releases an object.
    checks: [track_gap]
    covers: [grasp, release]
  - id: infeasible_motion
    stage: retargeting
    guidance: The retargeted motion passes a joint limit, or loses the contact that the hand makes.
    checks: [joint_limit, ik_failure, saturation]
  - id: recording_fault
    stage: capture
    guidance: A camera or signal is missing, frozen, damaged or interrupted.
    checks: [missing_stream, unreadable, frame_count, missing_values, timestamp_gap, camera_frozen,
      camera_black, torn_frame, repeated_frames, out_of_focus, exposure, joint_frozen, gripper_stuck,
      state_jump, camera_lag, cameras_swapped, sped_up, runs_into_next,
      action_copies_state, action_dead, action_trails_state, colours_swapped]
