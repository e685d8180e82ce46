"""Shorten a command's output, and keep its failures."""

import string
from collections import Counter

_SIGNS_OF_FAILURE = ("fail", "error", "assert", "expected", "exception", "panic", "not ok", "✕", "×", "✖", "●")
_WITHOUT_DIGITS = str.maketrans("", "", string.digits)
_LINE_CHARS = 500


def excerpt(output: str, limit: int) -> str:
    """Return about `limit` characters: the start, the end, where runners report, and the lines that speak of faults."""
    if len(output) <= limit:
        return output.rstrip().lstrip("\n")
    lines = [line[:_LINE_CHARS] for line in output.rstrip().split("\n")]
    numbers = range(len(lines))
    shapes = {
        number: line.translate(_WITHOUT_DIGITS)
        for number, line in enumerate(lines)
        if any(map(line.lower().__contains__, _SIGNS_OF_FAILURE))
    }
    # A log that reports the same error on every line must not crowd out the one failure.
    times = Counter(shapes.values())
    faults = sorted(shapes, key=lambda number: times[shapes[number]])
    around = [near for number in faults for near in numbers[max(number - 2, 0) : number + 4]]
    kept: set[int] = set()
    size = 0
    for wanted, share in ((numbers, 0.1), (numbers[::-1], 0.4), (faults, 0.75), (around, 0.95), (numbers[::-1], 1)):
        for number in wanted:
            if number not in kept and size < limit * share:
                kept.add(number)
                size += len(lines[number]) + 10
    shown = []
    for number in sorted(kept):
        if number and number - 1 not in kept:
            shown.append(f"[... line {number + 1}:]")
        shown.append(lines[number])
    return "\n".join(shown)
