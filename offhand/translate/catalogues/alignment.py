"""Tell which passage of a translated page stands for which passage of its source."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from offhand.formats.markdown import Block


class Passage(NamedTuple):
    """A block of a page, with its text and its past."""

    place: int
    block: Block
    gap: str  # The line ends above it.
    text: str
    origin: str = ""  # The hash of the source passage that it was made from or, with no history, of itself.
    has_history: bool = False


def align(source: list[Passage], target: list[Passage]) -> dict[Passage, Passage]:
    """Return the translation of each source passage that has one. Raises ValueError where that is unclear."""
    if shapes(source) == shapes(target) and not any(passage.has_history for passage in target):
        return dict(zip(source, target, strict=True))
    twins: dict[Passage, Passage] = {}
    matcher = _matcher([passage.origin for passage in source], [passage.origin for passage in target])
    for change, start, end, target_start, target_end in matcher.get_opcodes():
        sides = source[start:end], target[target_start:target_end]
        pairs = zip(*sides, strict=True) if change == "equal" else _in_gap(*sides)
        if pairs is None:
            raise ValueError(
                f"from line {_line(target, target_start)} (the source's {_line(source, start)}) it is ambiguous which "
                'block translates which. Use kind="edit", or delete the page to translate it anew'
            )
        twins.update(pairs)
    return twins


def _in_gap(source: Sequence[Passage], target: Sequence[Passage]) -> Iterable[tuple[Passage, Passage]] | None:
    """Pair the passages that lie between two known pairs. None if there is no sure way."""
    if shapes(source) == shapes(target) or all(passage.has_history for passage in target):
        runs = _matcher(shapes(source), shapes(target)).get_matching_blocks()
        return [(source[run.a + step], target[run.b + step]) for run in runs for step in range(run.size)]
    # Translators add markup of their own, such as <div dir="rtl">, and leave some out.
    originals = list(filter(_has_content, source))
    translations = list(filter(_has_content, target))
    if originals and translations and shapes(originals) != shapes(translations):
        return None
    return zip(originals, translations, strict=False)


def _has_content(passage: Passage) -> bool:
    return passage.block.shape != "markup" or bool(passage.block.spans)


def shapes(passages: Sequence[Passage]) -> list[str]:
    return [passage.block.shape for passage in passages]


def _matcher(source: list[str], target: list[str]) -> SequenceMatcher[str]:
    return SequenceMatcher(None, source, target, autojunk=len(target) > 2000)


def _line(page: list[Passage], place: int) -> int:
    above = "".join(passage.gap + passage.text for passage in page[:place])
    return (above + page[place].gap).count("\n") + 1
