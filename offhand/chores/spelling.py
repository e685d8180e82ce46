"""Tell a correction of spelling from a small change that turns the meaning round. There is no dictionary."""

from difflib import SequenceMatcher

# The "t" is what is left of "isn't".
NEGATIONS = frozenset(
    [
        "no",
        "not",
        "nor",
        "never",
        "t",
        "cannot",
        "none",
        "nothing",
        "nobody",
        "neither",
        "without",
        "non",
        "unless",
        "nicht",
        "nie",
        "kein",
        "keine",
        "keinen",
        "keinem",
        "keiner",
        "ohne",
        "ne",
        "pas",
        "jamais",
        "sans",
        "não",
        "nunca",
        "sin",
        "sem",
        "не",
        "нет",
        "ни",
        "без",
    ]
)
_PREFIXES = [
    "un",
    "in",
    "im",
    "il",
    "ir",
    "non",
    "dis",
    "de",
    "mis",
    "anti",
    "a",
    "re",
    "pre",
    "sub",
    "over",
    "under",
    "counter",
    "не",
]
_OPPOSITE_STARTS = """en/dis en/de in/ex im/ex in/de in/out up/down over/under max/min pre/post sub/super a/de at/de
    un/re on/off and/or old/new all/few can/may get/set"""
_ALIKE = 0.65


def is_correction(lost: list[str], gained: list[str]) -> bool:
    old = "".join(lost)
    new = "".join(gained)
    if max(len(old), len(new)) <= 3:  # An article, or "is" for "are".
        return True
    return _likeness(old, new) >= _ALIKE


def turns_the_meaning(lost: list[str], gained: list[str]) -> bool:
    """Whether a negation or a prefix comes or goes. Mending "nto" or "dont" only moves letters about."""
    if sorted("".join(lost)) == sorted("".join(gained)) and {*lost, *gained} != {"on", "no"}:
        return False
    if sum(word in NEGATIONS for word in lost) != sum(word in NEGATIONS for word in gained):
        return True
    old_words = set(lost) - set(gained)
    new_words = set(gained) - set(lost)
    if len(old_words) * len(new_words) > 400:  # Too much has changed for a correction.
        return True
    return any(_is_opposite(old, new) or _is_opposite(new, old) for old in old_words for new in new_words)


def _is_opposite(word: str, other: str) -> bool:
    if other.endswith("less") and other.removesuffix("less") == word.removesuffix("ful"):
        return True
    for start, opposite in (pair.split("/") for pair in _OPPOSITE_STARTS.split()):
        if word.startswith(start) and other == opposite + word.removeprefix(start):
            return True
    stems = [other.removeprefix(prefix) for prefix in _PREFIXES if other.startswith(prefix)]
    least = max(_likeness(word, other), 0.8)  # The word may have had a slip in it too.
    return any(len(stem) > 2 and _likeness(word, stem) > least for stem in stems)


def _likeness(old: str, new: str) -> float:
    return SequenceMatcher(None, old, new).ratio()
