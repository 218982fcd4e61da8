import pytest

from rubrics.answers import Answer, Failure
from rubrics.schema import Reason, Rubric
from web.gold.agreement import contested, pair_agreement, splits


def said(verdict, **severities):
    failures = [Failure(reason=name, severity=level) for name, level in severities.items()]
    return Answer(verdict=verdict, failures=failures)


KEEP, REJECT = said("keep"), said("reject", drop="high")


def test_kappa_is_that_of_the_first_two_verdicts():
    panels = [[KEEP, KEEP]] * 10 + [[REJECT, REJECT]] * 6 + [[KEEP, REJECT, said("rework")]] * 4
    found = pair_agreement(panels)
    chance = 0.6**2 + 0.4**2
    assert (found.same, found.pairs) == (16, 20)
    assert found.kappa == pytest.approx((0.8 - chance) / (1 - chance))


@pytest.mark.parametrize(
    ("panels", "lacking"),
    [([], 20), ([[KEEP, KEEP]] * 10 + [[REJECT, REJECT]] * 9, 1), ([[KEEP, KEEP]] * 30, 0)],
)
def test_there_is_no_kappa_on_few_episodes_or_one_verdict(panels, lacking):
    assert (pair_agreement(panels).kappa, pair_agreement(panels).lacking) == (None, lacking)


@pytest.mark.parametrize(
    ("answers", "reasons"),
    [
        ([KEEP, KEEP], set()),
        ([REJECT, said("reject", drop="medium")], set()),
        ([KEEP, REJECT, REJECT], {"drop"}),
        ([REJECT, said("reject", drop="high", blur="low")], {"blur"}),
        ([REJECT, said("reject", drop="low")], {"drop"}),
        ([REJECT, said("rework", drop="high")], {"drop"}),
    ],
)
def test_a_reason_is_contested_when_experts_see_or_weigh_it_differently(answers, reasons):
    assert contested(answers) == reasons


def test_the_worst_reason_comes_first():
    rubric = Rubric(
        task="t", reasons=[Reason(id=name) for name in ("calm", "drop", "blur", "idle")]
    )
    blur, idle = said("reject", blur="high"), said("reject", idle="high")
    panels = [[KEEP, REJECT], [REJECT, REJECT], [KEEP, blur], [KEEP, idle], [idle, KEEP]]
    found = splits(dict(enumerate(panels)), rubric)
    assert [(one.reason.id, one.reviews, one.marked) for one in found] == [
        ("idle", [3, 4], 2),
        ("blur", [2], 1),
        ("drop", [0], 2),
    ]
