"""One line of the doctor's report."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    what: str
    ok: bool
    detail: str  # For a fault, the fix.
