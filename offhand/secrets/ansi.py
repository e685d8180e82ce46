"""Look at text without a terminal's colour codes, which may stand between a label and its value."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable

from offhand.secrets.mask_rules import Span

# The escape character itself, and as JSON, Python, a shell, syslog and `cat -v` spell it.
_CODE = re.compile(r"(?:\x1b|\\u001[bB]|\\x1[bB]|\\033|\\e|#033|\^\[)\[[\d;]*[A-Za-z]")


def found_beneath(text: str, find: Callable[[str], list[Span]]) -> list[Span]:
    """Search the text as a terminal shows it. The spans are those of the text as it is."""
    codes = list(_CODE.finditer(text))
    if not codes:
        return find(text)
    places = []  # Where each code stood, in the plain text.
    skipped = [0]  # The length of the first so many codes.
    for code in codes:
        places.append(code.start() - skipped[-1])
        skipped.append(skipped[-1] + len(code[0]))
    return [
        (start + skipped[bisect_right(places, start)], end + skipped[bisect_left(places, end)])
        for start, end in find(_CODE.sub("", text))
    ]
