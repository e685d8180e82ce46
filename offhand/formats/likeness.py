"""How alike two texts are, by their words."""

import re
from collections import Counter

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # In these scripts a character stands in for a word.
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


def words(text: str) -> list[str]:
    """Return a text's words, which are the same for `userName`, `user_name` and `User name`."""
    return _WORD.findall(_HUMP.sub(" ", text).casefold())


def likeness(old: Counter[str], new: Counter[str]) -> float:
    """Return the share of words that two texts have in common."""
    size = old.total() + new.total()
    return 2 * (old & new).total() / size if size else 1
