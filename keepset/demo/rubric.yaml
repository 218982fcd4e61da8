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
    guidance: The camera is black or frozen while the arm moves.
    checks: [camera_black, camera_frozen]

ceilings:
  false_accept: 20%
  false_drop: 20%
