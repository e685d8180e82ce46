"""Receipts for a tool call whose arguments do not fit the tool."""

from pydantic import ValidationError

from offhand.core.receipt import Receipt
from offhand.core.status import Status


def unknown_argument(tool: str, argument: str, known: dict[str, list[str]]) -> Receipt:
    advice = [f"`{argument}` belongs to `{other}`." for other, theirs in known.items() if argument in theirs]
    advice.append(f"`{tool}` takes: {', '.join(known[tool]) or 'nothing'}.")
    return Receipt(Status.FAIL, f"`{tool}` has no argument `{argument}`, so nothing was done.", details=advice)


def unfit_arguments(tool: str, cause: BaseException | None) -> Receipt | None:
    """None if the SDK failed the call for another cause than a missing argument, or one of the wrong type."""
    if not isinstance(cause, ValidationError):
        return None
    faults = [f"`{'.'.join(map(str, fault['loc']))}`: {fault['msg']}." for fault in cause.errors()]
    return Receipt(Status.FAIL, f"`{tool}` cannot take these arguments, so nothing was done.", details=faults)
