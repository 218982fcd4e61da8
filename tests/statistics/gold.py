"""Small builders of gold, answers and terms."""

from dataclasses import replace

from contests.statistics.pools import Answer, Example, Terms
from contests.statistics.selection import certify, order_sets

TERMS = Terms(("slip",), false_accept=0.05, false_drop=0.1, delta=0.05, seats=3, scope="pool")


def terms(**changes):
    return replace(TERMS, **changes)


def gold(keep=0, **classes):
    """The Keeps, then each class's Rejects, every one in a group of its own."""
    kinds = [("keep", frozenset())] * keep
    for name, n in classes.items():
        kinds += [("reject", frozenset({name}))] * n
    return [Example(*kind, group=str(i), order=f"{i:06d}") for i, kind in enumerate(kinds)]


def answering(examples, wrong=(), saying=None):
    """Agree with gold, except at the `wrong` positions: there, say the opposite or `saying`."""
    opposite = {"keep": "reject", "reject": "keep"}
    return [
        Answer((saying or opposite[example.verdict]) if i in wrong else example.verdict)
        for i, example in enumerate(examples)
    ]


def hold_round(examples, answers, terms=TERMS):
    """A round in which the candidates do on sealed gold just as they did on ranking gold."""
    return certify(order_sets(examples, answers, examples, terms), examples, answers, terms)
