"""A request's cost is right in each provider's way of reporting it."""

import pytest
from support.chores import ask
from support.product import ledger_rows
from support.provider import say


def recorded(provider, **reported):
    provider.play(say("ok", usage={"prompt_tokens": 100, "completion_tokens": 10, **reported}))
    ask()
    return ledger_rows()[0]["models"][0]


@pytest.mark.parametrize(
    ("reported", "usd"),
    [
        ({"cost": 0.002, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.04}}, 0.042),
        ({"cost": 0, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.04}}, 0.04),
        ({"cost": 0.04, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.04}}, 0.04),
        ({"cost": {"total_cost": 0.03}}, 0.03),
        ({"estimated_cost": 0.02}, 0.02),
        ({"cost_in_usd_ticks": 100_000_000}, 0.01),
    ],
)
def test_a_reported_cost_is_taken(provider, reported, usd):
    assert recorded(provider, **reported)["usd"] == pytest.approx(usd)


def test_a_free_model_at_openrouter_is_not_unpriced(provider):
    assert recorded(provider, cost=0, is_byok=False)["unpriced"] == 0


def test_thinking_that_is_counted_only_in_the_total_is_output(provider):
    assert recorded(provider, total_tokens=510)["out_tok"] == 410
