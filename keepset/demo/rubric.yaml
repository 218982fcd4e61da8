extends: default
task: Pick up the block and put it in the bin.
brief: Keep an attempt if the block is grasped at the first try and comes to rest in the bin.

reasons:
  - id: missed_grasp
    critical: true
    guidance: The gripper closes beside the block, and leaves without it.
  - id: dropped_object
    critical: true
    guidance: The block slips out of the gripper before it reaches the bin.
  - id: recording_fault
    stage: capture
    guidance: The picture freezes while the arm moves.
    checks: [camera_frozen]
  - id: ends_in_black
    stage: capture
    severity: medium
    guidance: The picture goes black once the block is let go. A trim mends it.
    checks: [camera_black]

gates:
  - check: missing_stream
  - check: unreadable
  - check: camera_frozen
    min_seconds: 1
  - check: camera_black
    verdict: rework
    min_seconds: 0.5

ceilings:
  false_accept: 10%
  false_drop: 10%
audits:
  fresh_rate: 10%
