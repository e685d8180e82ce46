"""What any check yields."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A fault that keeps work from landing or, where it does not block, a doubt that makes an OK unverified."""

    text: str  # One line, fit for a receipt.
    blocks: bool = True
    detail: str = ""  # What else the worker needs to mend it, such as a test runner's output.

    def __str__(self) -> str:
        return f"{self.text}\n{self.detail}".rstrip()
