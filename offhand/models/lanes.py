"""From the router's choice, or the caller's, to the models that the chain tries."""

import math
from dataclasses import dataclass
from typing import Any

from offhand.core.call import Call
from offhand.core.errors import DelegateError
from offhand.models.chain import Answered
from offhand.models.context_window import MARGIN
from offhand.models.model import UNKNOWN_WINDOW, Model
from offhand.models.model_client import client_of

TYPICAL_ANSWER_TOKENS = 2000


@dataclass(frozen=True)
class Lane:
    alias: str  # The model that leads.
    why: str  # In a word or two.
    alone: bool = False  # A model that the caller named is never swapped.
    by_price: bool = False  # The cheapest leads. The alias does only where prices do not tell.

    def signature(self, answered: Answered[Any]) -> str:
        """Return who answered and why, for a receipt's last line."""
        signature = f"{answered.by}: {self.why}"
        if answered.moved_down:
            return f"{signature}; {answered.moved_down}"
        if answered.passed_over:
            return f"{signature}; fell back from {', '.join(answered.passed_over)}"
        if answered.by != self.alias and not self.by_price:
            return f"{signature}; in place of {self.alias}"
        return signature


async def models_for(call: Call, lane: Lane, input_tokens: int = 0) -> list[Model]:
    """Return the models whose window fits the input, the lane's own first."""
    client = client_of(call)
    listing = await client.listing()
    if lane.alone:
        return [await client.loaded(listing.lookup(lane.alias))]
    needed = input_tokens * MARGIN

    def price(model: Model) -> float:
        if not model.rates or needed >= (model.window or UNKNOWN_WINDOW):
            return math.inf
        return model.rates.price(input_tokens, 0, TYPICAL_ANSWER_TOKENS)

    models = sorted(listing.choices, key=lambda model: model.name != lane.alias)
    if lane.by_price:
        models.sort(key=price)
    models[0] = await client.loaded(models[0])
    fitting = [model for model in models if not model.window or needed < model.window]
    if not fitting:
        largest = max(model.window for model in models)
        raise DelegateError(
            f"About {input_tokens:,} tokens fit no served model (the largest window is {largest:,}). "
            "Pass the text as `files`, which offhand answers in parts."
        )
    return fitting
