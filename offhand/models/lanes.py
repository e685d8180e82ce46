"""From the router's choice, or the caller's, to the models that the chain tries."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from offhand.core.call import Call
from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.models import catalogue
from offhand.models.chain import Answered
from offhand.models.model import UNKNOWN_WINDOW, Model

WINDOW_MARGIN = 1.25  # Token counts are estimates.
TYPICAL_ANSWER_TOKENS = 2000


@dataclass(frozen=True)
class Lane:
    alias: str  # The model that leads.
    why: str  # In a word or two.
    alone: bool = False  # A model that the caller named is never swapped.
    by_price: bool = False  # The cheapest leads. The alias does only where prices do not tell.

    def signature(self, answered: Answered[Any]) -> str:
        """Who answered, and why it was they."""
        signature = f"{answered.by}: {self.why}"
        if answered.moved_down:
            return f"{signature}; {answered.moved_down}"
        if answered.passed_over:
            return f"{signature}; fell back from {', '.join(answered.passed_over)}"
        if answered.by != self.alias and not self.by_price:
            return f"{signature}; in place of {self.alias}"
        return signature


async def models_for(call: Call, lane: Lane, input_tokens: int = 0) -> list[Model]:
    """Those whose window fits, the lane's own first."""
    if lane.alone:
        return [await _named(call.settings, lane.alias)]
    models = await _in_order(call.settings, lane, input_tokens)
    if models[0].served and not models[0].served.loaded:
        await catalogue.loaded(call.settings, models[0])
        models = await _in_order(call.settings, lane, input_tokens)
    fitting = [model for model in models if not model.window or input_tokens * WINDOW_MARGIN < model.window]
    if not fitting:
        raise _too_long(input_tokens, models)
    return fitting


async def _in_order(settings: Settings, lane: Lane, input_tokens: int) -> list[Model]:
    def price(model: Model) -> float:
        surely_fits = input_tokens * WINDOW_MARGIN < (model.window or UNKNOWN_WINDOW)
        if not model.rates or not surely_fits:
            return math.inf
        return model.rates.price(input_tokens, 0, TYPICAL_ANSWER_TOKENS)

    models = sorted(await catalogue.served(settings), key=lambda model: model.name != lane.alias)
    return sorted(models, key=price) if lane.by_price else models


async def _named(settings: Settings, name: str) -> Model:
    model = catalogue.lookup(settings, await catalogue.listed(settings), name)
    return await catalogue.loaded(settings, model)


def _too_long(input_tokens: int, models: Sequence[Model]) -> DelegateError:
    largest = max(model.window for model in models)
    return DelegateError(
        f"About {input_tokens:,} tokens fit no served model (the largest window is {largest:,}). "
        "Pass the text as `files`, which offhand answers in parts."
    )
