"""A round on labels and verdicts that were collected elsewhere. Nothing here knows about Django."""
