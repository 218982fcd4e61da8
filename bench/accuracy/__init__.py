"""Scoring evaluators on a labelled set. `python -m bench.accuracy --help` says how."""
