import pytest

from evaluators.calls.estimates import Estimate, estimate, picture_tokens
from evaluators.calls.model import Model
from evaluators.calls.questions import Planned
from evaluators.evidence.pictures import Picture
from tests.calls.asking import PRICE, question


@pytest.mark.parametrize(
    ("name", "size", "detail", "tokens"),
    [
        ("gpt-4o", (1024, 1024), "high", 765),
        ("gpt-4o", (2048, 4096), "high", 1105),
        ("gpt-4o", (4096, 8192), "low", 85),
        ("gpt-4.1-mini", (1024, 1024), "high", 1659),
        ("gpt-5.5", (640, 480), "high", 360),
        ("gpt-5.5", (4000, 4000), "high", 3000),
        ("claude-sonnet-5-5", (960, 540), "low", 700),
        ("claude-sonnet-5-5", (2356, 1530), "high", 4675),
        ("claude-sonnet-5-5", (6000, 6000), "high", 4784),
    ],
)
def test_a_picture_is_counted_by_its_vendors_rule(name, size, detail, tokens):
    model = Model(name=name, api="anthropic" if "claude" in name else "openai")
    assert picture_tokens(model, Picture(b"", *size, (0,), detail)) == tokens


def test_low_counts_certain_calls_with_short_answers_and_high_counts_all_in_full():
    model = Model(name="judge", price=PRICE, max_tokens=1000)
    certain, perhaps = Planned(model, question()), Planned(model, question(), always=False)
    both = estimate([certain, perhaps])
    assert both == estimate([certain]) + estimate([perhaps]) + Estimate()
    assert (both.calls, both.most_calls) == (1, 2)
    assert both.low_usd == pytest.approx((both.input_tokens + 200 * 10) / 1e6)
    assert both.high_usd == pytest.approx(2 * (both.input_tokens + 1000 * 10) / 1e6)


def test_one_unpriced_model_leaves_the_cost_unknown():
    models = [Model(name="judge", price=PRICE), Model(name="local")]
    both = estimate(Planned(model, question()) for model in models)
    assert (both.calls, both.low_usd, both.high_usd) == (2, None, None)
