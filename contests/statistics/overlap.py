"""Which episodes a candidate gets wrong, so that candidates who fail together can be told apart."""

from collections.abc import Sequence

from contests.statistics.pools import GOLD_KEEPS, Answer, Example, count_misses


def missed(examples: Sequence[Example], answers: Sequence[Answer], *, drops: bool) -> set[int]:
    """The positions of its critical false accepts or, with `drops`, of its false drops."""
    return {
        i
        for i, example in enumerate(examples)
        if example.strata
        and (GOLD_KEEPS in example.strata) == drops
        and count_misses(examples, answers, [i])
    }
