"""The one budget: what a call or a job may still spend on cheap models."""

from dataclasses import dataclass
from datetime import date

from offhand.core.config import Settings
from offhand.core.errors import OverBudget
from offhand.core.loose_json import is_amount, parse_json
from offhand.core.shelf import Shelf

ANY_REQUEST = 1e-9  # In dollars. The price of the next request is unknown, but there must be something left for it.
_SPENT_BY_DAY = Shelf("spent", keep_days=2)  # Apart from the ledger, which can be turned off.


@dataclass
class Budget:
    setting: str  # The cap's name in config.toml.
    cap: float
    spent: float = 0
    day_cap: float | None = None  # Only jobs count towards the day's cap.

    @staticmethod
    def for_call(settings: Settings) -> "Budget":
        return Budget("max_call_usd", settings.max_call_usd)

    @staticmethod
    def for_job(settings: Settings, spent: float) -> "Budget":
        return Budget("max_job_usd", settings.max_job_usd, spent, settings.max_day_usd)

    def charge(self, usd: float) -> None:
        self.spent += usd
        if self.day_cap is not None and usd:
            _SPENT_BY_DAY.append(date.today().isoformat(), f"{usd:.8f}\n".encode())

    def require(self, usd: float = ANY_REQUEST) -> None:
        """Raise OverBudget unless this much more may be spent."""
        _require(self.setting, self.cap, self.spent + usd)
        if self.day_cap is not None:
            charges = _SPENT_BY_DAY.get(date.today().isoformat()) or b""
            spent_today = sum(filter(is_amount, map(parse_json, charges.split())))
            _require("max_day_usd", self.day_cap, spent_today + usd)


def _require(setting: str, cap: float, total: float) -> None:
    if total > cap:
        raise OverBudget(
            f"The cost comes to about ${total:.2f}, and `{setting}` in config.toml is {cap:g}. "
            "Ask for less, or ask the person to raise it."
        )
