"""Read what a request used and cost, however the endpoint reports it."""

from contextlib import suppress
from typing import Any

from offhand.core.call import Tokens
from offhand.core.loose_json import dig, is_amount, whole_number
from offhand.models.connections import Response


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


def reported_cost(response: Response, usage: Any) -> float | None:
    """Return the dollars that the endpoint says a request cost, if it says."""
    cost = dig(usage, "cost")
    upstream = dig(usage, "cost_details", "upstream_inference_cost")
    if dig(usage, "is_byok") and is_amount(cost) and is_amount(upstream):
        return float(cost + upstream)  # With the user's own key behind it, OpenRouter's cost is only its fee.
    reported = [
        cost,  # OpenRouter
        dig(cost, "total_cost"),  # Perplexity
        dig(usage, "estimated_cost"),  # DeepInfra
        whole_number(dig(usage, "cost_in_usd_ticks")) / 1e10,  # xAI
    ]
    with suppress(ValueError):
        reported.append(float(response.headers.get("x-litellm-response-cost", "")))
    is_free = cost == 0 and dig(usage, "is_byok") is False
    return next((amount for amount in reported if amount and is_amount(amount)), 0 if is_free else None)
