"""Count what a request used and cost, however the endpoint reports it."""

from contextlib import suppress
from typing import Any

from offhand.core.call import Billing, Call, Tokens
from offhand.core.loose_json import dig, is_amount, whole_number
from offhand.models.catalogue import LOCAL, Model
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
    return Tokens(read, cached, whole_number(dig(usage, "completion_tokens")))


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
    reported = [dig(usage, "cost")]
    with suppress(ValueError):
        reported.append(float(response.headers.get("x-litellm-response-cost", "")))
    return next((cost for cost in reported if is_amount(cost) and cost > 0), None)


def _billing(model: Model, usd: float | None) -> Billing:
    return Billing.LOCAL if model.hosts == {LOCAL} and not usd else Billing.PAID
