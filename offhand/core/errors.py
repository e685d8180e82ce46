"""Expected failures. Each message says what happened and what to do next."""

from collections.abc import Sequence


class DelegateError(Exception):
    """A failure that an entry point shows as it is."""


class Unavailable(DelegateError):
    """This worker cannot do the work now, but the next one may."""

    def __init__(self, message: str, cooldown: float = 0, whole_provider: bool = False) -> None:
        super().__init__(message)
        self.cooldown = cooldown
        self.whole_provider = whole_provider


class Rejected(DelegateError):
    """The gate found faults in a worker's work."""

    def __init__(self, findings: Sequence[str]) -> None:
        super().__init__("; ".join(findings))
        self.findings = list(findings)


class OverBudget(DelegateError):
    """Going on would pass a cost cap."""
