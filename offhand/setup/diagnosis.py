"""One line of the doctor's report."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Diagnosis:
    check: str
    ok: bool
    detail: str  # For a fault, the fix.
