"""Tell which block of a translated page stands for which block of its source."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple


class Fingerprint(NamedTuple):
    """What is known of a block, whatever its language."""

    place: int
    line: int
    shape: str
    is_markup: bool
    origin: str  # The hash of the source block that it was made from or, with no history, of itself.
    has_history: bool


Blocks = Sequence[Fingerprint]
Pairs = Iterable[tuple[Fingerprint, Fingerprint]]


def align(source: Blocks, target: Blocks) -> dict[int, int]:
    """Return, for places in the source, the places of their translations. Raises ValueError where that is unclear."""
    pairs: list[tuple[Fingerprint, Fingerprint]] = []
    if _shapes(source) == _shapes(target) and not any(block.has_history for block in target):
        return {block.place: block.place for block in source}
    matcher = _matcher([block.origin for block in source], [block.origin for block in target])
    for change, start, end, target_start, target_end in matcher.get_opcodes():
        sides = source[start:end], target[target_start:target_end]
        pairs += zip(*sides, strict=True) if change == "equal" else _in_gap(*sides)
    return {original.place: translation.place for original, translation in pairs}


def _in_gap(source: Blocks, target: Blocks) -> Pairs:
    """Pair the blocks that lie between two known pairs."""
    if _shapes(source) == _shapes(target) or all(block.has_history for block in target):
        runs = _matcher(_shapes(source), _shapes(target)).get_matching_blocks()
        return [(source[run.a + step], target[run.b + step]) for run in runs for step in range(run.size)]
    # Translators add markup of their own, such as <div dir="rtl">, and leave some out.
    originals = [block for block in source if not block.is_markup]
    translations = [block for block in target if not block.is_markup]
    if originals and translations and _shapes(originals) != _shapes(translations):
        raise ValueError(
            f"from line {target[0].line} (the source's {source[0].line}) it is ambiguous which block translates which. "
            'Use kind="edit", or delete the page to translate it anew'
        )
    return zip(originals, translations, strict=False)


def _shapes(blocks: Blocks) -> list[str]:
    return [block.shape for block in blocks]


def _matcher(source: list[str], target: list[str]) -> SequenceMatcher[str]:
    return SequenceMatcher(None, source, target, autojunk=len(target) > 2000)
