"""Count what a request used and cost, however the endpoint reports it."""

from contextlib import suppress
from typing import Any

from offhand.core.call import Billing, Call, Tokens
from offhand.core.loose_json import dig, is_amount, whole_number
from offhand.models.model import Model
from offhand.models.transport import Response


def tokens_used(usage: Any) -> Tokens:
    cached = whole_number(
        dig(usage, "prompt_tokens_details", "cached_tokens"),
        dig(usage, "prompt_cache_hit_tokens"),
        dig(usage, "cache_read_input_tokens"),
        dig(usage, "cached_tokens"),
    )
    read = whole_number(dig(usage, "prompt_tokens"))
    if read < cached:  # Some leave the cached tokens out of that count.
        read += cached
    # Gemini and xAI bill for thinking, but count it only in the total.
    written = max(whole_number(dig(usage, "completion_tokens")), whole_number(dig(usage, "total_tokens")) - read)
    return Tokens(read, cached, written)


def count_reply(call: Call, model: Model, response: Response, usage: Any, seconds: float) -> None:
    used = tokens_used(usage)
    usd = _reported_cost(response, usage)
    if usd is None and model.rates and any(used):
        usd = model.rates.price(*used)
    call.count(model.name, _billing(model, usd), used, usd, seconds, model.known)


def count_unanswered(call: Call, model: Model, seconds: float) -> None:
    """The provider may bill for it, at a price that we never learn."""
    call.count(model.name, _billing(model, None), Tokens(), None, seconds, model.known)


def _reported_cost(response: Response, usage: Any) -> float | None:
    cost = dig(usage, "cost")
    upstream = dig(usage, "cost_details", "upstream_inference_cost")
    if dig(usage, "is_byok") and is_amount(cost) and is_amount(upstream):
        return float(cost + upstream)  # With the user's own key behind it, OpenRouter's cost is only its fee.
    reported = [cost, dig(cost, "total_cost"), dig(usage, "estimated_cost")]  # OpenRouter, Perplexity, DeepInfra
    if ticks := whole_number(dig(usage, "cost_in_usd_ticks")):  # xAI
        reported.append(ticks / 1e10)
    with suppress(ValueError):
        reported.append(float(response.headers.get("x-litellm-response-cost", "")))
    is_free = cost == 0 and dig(usage, "is_byok") is False
    return next((amount for amount in reported if is_amount(amount) and amount > 0), 0 if is_free else None)


def _billing(model: Model, usd: float | None) -> Billing:
    return Billing.LOCAL if model.is_local and not usd else Billing.PAID
