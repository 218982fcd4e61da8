# An audit of the words that go with the footage.
extends: default
task: Confirm that each caption describes what happens during its span.
brief: >-
  Judge the words, not the work. A caption is right if its scene, objects and action are. Ignore
  the manner of an action, and an action that finishes just after its span.

reasons:
  - id: wrong_action
    critical: true
    severity: medium
    stage: annotation
    guidance: The action named does not happen, or happens in the other direction.
  - id: wrong_object
    critical: true
    severity: medium
    stage: annotation
    guidance: An object named is absent, or is not the one handled.
  - id: wrong_scene
    severity: medium
    stage: annotation
    guidance: The place or surface named is not the one shown.
  - id: wrong_timing
    severity: medium
    stage: annotation
    guidance: Most of the action falls outside the span.
  - id: caption_missing
    severity: medium
    stage: annotation
    guidance: An action has no caption.
    checks: [instruction_missing]
  - id: recording_fault
    stage: capture
    guidance: The footage cannot be seen well enough to tell.
    checks: [missing_stream, unreadable, camera_frozen, camera_black]

tags: []
gates:
  - check: missing_stream
  - check: unreadable
