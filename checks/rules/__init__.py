"""The checks: each a pure function from `Measurements` to findings, named after its id."""
