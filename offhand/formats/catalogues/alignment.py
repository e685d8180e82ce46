"""Tell which block of a translated page stands for which block of its source."""

from collections import Counter
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple


class Sign(NamedTuple):
    """What is known of a block, whatever its language."""

    identity: str  # The hash of the source block that it is, or was made from, as far as that is known.
    shape: str
    marks: frozenset[str]  # Its code, links and numbers.
    is_prose: bool
    has_history: bool = False


class Ambiguous(ValueError):
    def __init__(self, source_block: int, target_block: int) -> None:
        self.source_block = source_block
        self.target_block = target_block


def align(source: Sequence[Sign], target: Sequence[Sign]) -> dict[int, int]:
    """From places in the source to places in the target, in order."""
    if _shapes(source) == _shapes(target) and not any(sign.has_history for sign in target):
        return {at: at for at in range(len(source))}
    wanted = [sign.identity for sign in source]
    found = [sign.identity for sign in target]
    pairs: dict[int, int] = {}
    for operation, *ends in SequenceMatcher(None, wanted, found, autojunk=len(target) > 2000).get_opcodes():
        left = range(ends[0], ends[1])
        right = range(ends[2], ends[3])
        if operation == "equal":
            pairs.update(zip(left, right, strict=True))
        elif operation == "replace":
            pairs.update(_align_gap(source, target, left, right))
    return pairs


def _shapes(signs: Sequence[Sign]) -> list[str]:
    return [sign.shape for sign in signs]


def _align_gap(source: Sequence[Sign], target: Sequence[Sign], left: range, right: range) -> dict[int, int]:
    if not left or not right:
        return {}
    if _shapes(source[left.start : left.stop]) == _shapes(target[right.start : right.stop]):
        return dict(zip(left, right, strict=True))
    if all(target[at].has_history for at in right):  # All were made from text that has changed since.
        new_shapes = [source[at].shape for at in left]
        old_shapes = [target[at].shape for at in right]
        runs = SequenceMatcher(None, new_shapes, old_shapes, autojunk=False).get_matching_blocks()
        return {left[run.a + step]: right[run.b + step] for run in runs for step in range(run.size)}
    landmarks = _landmarks(source, target, left, right)
    if landmarks:
        pairs = dict(landmarks)
        ends = [(left.start - 1, right.start - 1), *landmarks, (left.stop, right.stop)]
        for above, below in pairwise(ends):
            pairs |= _align_gap(source, target, range(above[0] + 1, below[0]), range(above[1] + 1, below[1]))
        return pairs
    prose_left = [at for at in left if source[at].is_prose]
    prose_right = [at for at in right if target[at].is_prose]
    for sources, targets in ((left, right), (prose_left, prose_right)):
        for fields in (slice(1, 2), slice(1, 3)):
            places = _only_pairing([source[at][fields] for at in sources], [target[at][fields] for at in targets])
            if places is not None:
                return {sources[one]: targets[other] for one, other in places}
    raise Ambiguous(left[0], right[0])


def _landmarks(source: Sequence[Sign], target: Sequence[Sign], left: range, right: range) -> list[tuple[int, int]]:
    """Blocks that surely belong together: the headings, if both have the same, or else those with unique marks."""
    headings = [[at for at in places if page[at].shape[0] == "h"] for page, places in ((source, left), (target, right))]
    if headings[0] and [source[at].shape for at in headings[0]] == [target[at].shape for at in headings[1]]:
        return list(zip(*headings, strict=True))
    theirs = _by_marks(target, right)
    found = [(at, theirs[marks]) for marks, at in _by_marks(source, left).items() if marks in theirs]
    return found if all(above[1] < below[1] for above, below in pairwise(found)) else []


def _by_marks(page: Sequence[Sign], places: range) -> dict[Hashable, int]:
    counts = Counter(page[at].marks for at in places)
    return {(page[at].shape, page[at].marks): at for at in places if page[at].marks and counts[page[at].marks] == 1}


def _only_pairing(left: Sequence[Hashable], right: Sequence[Hashable]) -> list[tuple[int, int]] | None:
    """How the shorter lies within the longer, if it does so in exactly one way."""
    if len(left) < len(right):
        mirrored = _only_pairing(right, left)
        return None if mirrored is None else [(one, other) for other, one in mirrored]
    earliest = _earliest(right, left)
    latest = [len(left) - 1 - at for at in reversed(_earliest(right[::-1], left[::-1]))]
    if len(earliest) < len(right) or earliest != latest:
        return None
    return [(at, place) for place, at in enumerate(earliest)]


def _earliest(short: Sequence[Hashable], long: Sequence[Hashable]) -> list[int]:
    places: list[int] = []
    for at, item in enumerate(long):
        if len(places) < len(short) and item == short[len(places)]:
            places.append(at)
    return places
