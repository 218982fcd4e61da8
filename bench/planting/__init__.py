"""Faults planted in copies of real recordings. Nothing here asks the checks what to plant."""
