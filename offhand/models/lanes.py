"""From the router's choice, or the caller's, to the models that the chain tries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from offhand.core.call import Call
from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.models import catalogue
from offhand.models.catalogue import Model
from offhand.models.chain import Answered

WINDOW_MARGIN = 1.25  # Token counts are estimates.


@dataclass(frozen=True)
class Lane:
    alias: str  # The model that leads.
    why: str  # In a word or two.
    alone: bool = False  # A model that the caller named is never swapped.

    def signature(self, answered: Answered[Any]) -> str:
        """Who answered, and why it was they."""
        signature = f"{answered.by}: {self.why}"
        if answered.passed_over:
            return f"{signature}; fell back from {', '.join(answered.passed_over)}"
        if answered.by != self.alias:
            return f"{signature}; in place of {self.alias}"
        return signature


async def models_for(call: Call, lane: Lane, input_tokens: int = 0) -> list[Model]:
    """Those whose window fits, the lane's own first."""
    if lane.alone:
        return [await _named(call.settings, lane.alias)]
    models = await catalogue.served(call.settings)
    fitting = [model for model in models if not model.window or input_tokens * WINDOW_MARGIN < model.window]
    if not fitting:
        raise _too_long(input_tokens, models)
    return sorted(fitting, key=lambda model: model.name != lane.alias)


async def _named(settings: Settings, name: str) -> Model:
    return catalogue.lookup(settings, await catalogue.listed(settings), name)


def _too_long(input_tokens: int, models: Sequence[Model]) -> DelegateError:
    largest = max(model.window for model in models)
    return DelegateError(
        f"About {input_tokens:,} tokens fit no served model (the largest window is {largest:,}). "
        "Pass the text as `files`, which offhand answers in parts."
    )
