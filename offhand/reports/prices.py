"""What the agents' own models cost: the dated table in prices.toml, under the user's `[prices]`."""

import re
import tomllib
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

from offhand.core.config import Rates, Settings
from offhand.reports.transcripts.rows import printable_name

WRITE_FACTOR = 1.25  # Of the input price, for a cache write that lasts five minutes,
HOUR_WRITE_FACTOR = 2  # and an hour.
FAST_FACTOR = 2  # Of every price, in Claude Code's fast mode.
_PROVIDER = re.compile(r"^(?:.*/)?(?:(?:\w+\.)?anthropic\.)?")
_RELEASE = re.compile(r"(?:[-@]\d{8}|-\d{4}-\d\d-\d\d)?(?:-v\d(?::\d)?)?(?:\[1m\])?$")


@dataclass(frozen=True)
class Prices:
    date: date
    models: dict[str, Rates]
    assumed: Rates  # For a model that is not among them.

    def of(self, model: str) -> Rates:
        return self.models.get(model, self.assumed)


def load(settings: Settings) -> Prices:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    models = {name: Rates(*rates) for name, rates in table["models"].items()}
    models |= {model_name(name): rates for name, rates in settings.prices.items()}
    models.pop("other", None)
    assumed = Rates(settings.premium_input_usd, settings.premium_input_usd / 10, settings.premium_output_usd)
    return Prices(table["date"], models, assumed)


@cache
def model_name(logged: str) -> str:
    """Return a model's name without the provider, release date and context size, which do not change the price."""
    return printable_name(_RELEASE.sub("", _PROVIDER.sub("", logged[:200]), count=1))
