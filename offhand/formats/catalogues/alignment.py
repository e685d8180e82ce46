"""Tell which block of a translated page stands for which block of its source."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from operator import attrgetter
from typing import NamedTuple


class Sign(NamedTuple):
    """What is known of a block, whatever its language."""

    place: int
    identity: str  # The hash of the source block that it is, or was made from, as far as that is known.
    shape: str
    marks: frozenset[str]  # Its code, links and numbers.
    is_prose: bool
    is_heading: bool
    has_history: bool = False


Signs = Sequence[Sign]
Pairs = list[tuple[Sign, Sign]]  # Each block of the source with its translation, in order.
Trait = Callable[[Sign], Hashable]


class Ambiguous(ValueError):
    def __init__(self, source: Sign, target: Sign) -> None:
        self.source_block = source.place
        self.target_block = target.place


def align(source: Signs, target: Signs) -> dict[int, int]:
    """From places in the source to places in the target."""
    if _have_the_same_shapes(source, target) and not any(sign.has_history for sign in target):
        pairs = list(zip(source, target, strict=True))
    else:
        pairs = _around(_matching(source, target, attrgetter("identity")), source, target)
    return {one.place: other.place for one, other in pairs}


def _have_the_same_shapes(source: Signs, target: Signs) -> bool:
    return [sign.shape for sign in source] == [sign.shape for sign in target]


def _matching(source: Signs, target: Signs, trait: Trait) -> Pairs:
    matcher = SequenceMatcher(None, list(map(trait, source)), list(map(trait, target)), autojunk=len(target) > 2000)
    pairs: Pairs = []
    for one, other, size in matcher.get_matching_blocks():
        pairs += zip(source[one : one + size], target[other : other + size], strict=True)
    return pairs


def _around(settled: Pairs, source: Signs, target: Signs) -> Pairs:
    """These pairs, and those in the gaps between them."""
    pairs: Pairs = []
    sources = iter(source)
    targets = iter(target)
    for one, other in settled:
        pairs += _in_gap(list(takewhile(one.__ne__, sources)), list(takewhile(other.__ne__, targets)))
        pairs.append((one, other))
    return pairs + _in_gap(list(sources), list(targets))


def _in_gap(source: Signs, target: Signs) -> Pairs:
    if not source or not target:
        return []
    if _have_the_same_shapes(source, target):
        return list(zip(source, target, strict=True))
    if all(sign.has_history for sign in target):  # All were made from text that has changed since.
        return _matching(source, target, attrgetter("shape"))
    landmarks = _same_headings(source, target) or _same_marks(source, target)
    if landmarks:
        return _around(landmarks, source, target)
    prose = [[sign for sign in page if sign.is_prose] for page in (source, target)]
    for sources, targets in ([source, target], prose):
        for trait in (attrgetter("shape"), attrgetter("shape", "marks")):
            pairs = _only_pairing(sources, targets, trait)
            if pairs is not None:
                return pairs
    raise Ambiguous(source[0], target[0])


def _same_headings(source: Signs, target: Signs) -> Pairs:
    ours = [sign for sign in source if sign.is_heading]
    theirs = [sign for sign in target if sign.is_heading]
    return list(zip(ours, theirs, strict=True)) if _have_the_same_shapes(ours, theirs) else []


def _same_marks(source: Signs, target: Signs) -> Pairs:
    """Blocks whose code, links and numbers no other block has."""
    ours = _by_unique_marks(source)
    theirs = _by_unique_marks(target)
    pairs = [(ours[marks], theirs[marks]) for marks in ours if marks in theirs]
    places = [other.place for _, other in pairs]
    return pairs if places == sorted(places) else []


def _by_unique_marks(signs: Signs) -> dict[Hashable, Sign]:
    counts = Counter(sign.marks for sign in signs if sign.marks)
    return {(sign.shape, sign.marks): sign for sign in signs if counts[sign.marks] == 1}


def _only_pairing(source: Signs, target: Signs, trait: Trait) -> Pairs | None:
    """How the shorter lies within the longer, if it does so in exactly one way."""
    short, long = sorted([source, target], key=len)
    earliest = _earliest(short, long, trait)
    latest = _earliest(short[::-1], long[::-1], trait)
    if len(earliest) < len(short) or earliest != latest[::-1]:
        return None
    sides = (short, earliest) if short is source else (earliest, short)
    return list(zip(*sides, strict=True))


def _earliest(short: Signs, long: Signs, trait: Trait) -> list[Sign]:
    found: list[Sign] = []
    for sign in long:
        if len(found) < len(short) and trait(sign) == trait(short[len(found)]):
            found.append(sign)
    return found
