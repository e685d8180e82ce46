"""Turn a change into what a receipt shows of it: its lines with secrets masked, or else where it lies."""

import os
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from offhand.core.credit import line_changes
from offhand.core.finding import ChangedLine
from offhand.core.receipt import Diff, fits
from offhand.core.wording import some
from offhand.formats import checks
from offhand.formats.format import Unit
from offhand.project.change import Edit
from offhand.secrets.mask import Masks

MAX_CHANGED_LINES = 400  # In one file. Past this no diff is made, since its time could grow with the square.
LONG_LINE = 160  # Characters. Of a longer line that was edited, only the changed part is shown,
MARGIN = 40  # with this much on each side.
NAMED_FILES = 6


def describe(edits: Sequence[Edit]) -> Diff:
    """Return all the changed lines if a receipt has room for them, and otherwise an overview."""
    lines = lines_of(edits)
    return Diff(lines) if lines else Diff(overview=_overview(edits))


def lines_of(edits: Sequence[Edit]) -> list[ChangedLine]:
    """Return all the changed lines of these files, or none if a receipt has no room for them."""
    lines: list[ChangedLine] = []
    for edit in edits:
        changed = changed_lines(edit)
        lines += changed
        if not changed or not fits(lines):
            return []
    return lines


def changed_lines(edit: Edit) -> list[ChangedLine]:
    """Return a file's removed and added lines, or none if they are too many to work out."""
    if edit.before == edit.after:
        return [ChangedLine(edit.name, 0, "~", "empty or binary, or only its mode or line ends changed")]
    if _changed_neighbours(edit) > 2 * MAX_CHANGED_LINES:
        return []
    # Masked as whole files, since a secret's label may stand on another line.
    masks = Masks()
    old = _lines(masks.hide(edit.before, edit.name))
    new = _lines(masks.hide(edit.after, edit.name))
    lines = []
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal":
            continue
        removed = old[old_start:old_end]
        added = new[new_start:new_end]
        if len(removed) == len(added):
            removed, added = map(list, zip(*map(_changed_parts, removed, added), strict=True))
        lines += _numbered(edit.name, old_start, "-", removed)
        lines += _numbered(edit.name, new_start, "+", added)
    return lines or [ChangedLine(edit.name, 0, "~", "only its last line break changed")]


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _changed_neighbours(edit: Edit) -> int:
    """Count the pairs of adjacent lines that only one side has. Unlike a count of lines, this sees a new order."""
    old = Counter(pairwise(_lines(edit.before)))
    new = Counter(pairwise(_lines(edit.after)))
    return (old - new).total() + (new - old).total()


def _numbered(name: str, start: int, sign: str, texts: list[str]) -> list[ChangedLine]:
    return [ChangedLine(name, number, sign, text) for number, text in enumerate(texts, start + 1)]


def _changed_parts(old: str, new: str) -> tuple[str, str]:
    """Return two versions of a long line without most of the start and the end that they share."""
    if len(old) <= LONG_LINE:
        return old, new
    start = len(os.path.commonprefix([old, new])) - MARGIN
    if start > 0:
        old = f"…{old[start:]}"
        new = f"…{new[start:]}"
    end = len(os.path.commonprefix([old[::-1], new[::-1]])) - MARGIN
    if end > 0:
        old = f"{old[:-end]}…"
        new = f"{new[:-end]}…"
    return old, new


def _overview(edits: Sequence[Edit]) -> str:
    files = list(map(_extent, edits[:NAMED_FILES]))
    files += [edit.name for edit in edits[NAMED_FILES:]]
    return Masks().hide(some(files, NAMED_FILES))


def _extent(edit: Edit) -> str:
    """Name a file with its counts, and with the declarations, keys or sections that changed."""
    added, removed = line_changes(edit.before, edit.after)
    counts = f"+{len(added)} -{len(removed)}" if added or removed else "reordered"
    comparison = checks.compare(edit.name, edit.before, edit.after)
    parts = [after for _, after in comparison.changed] + comparison.added + comparison.missing
    labels = [part.label for part in parts if part.unit in (Unit.DECLARATION, Unit.KEY, Unit.SECTION)]
    if not labels:
        return f"{edit.name} {counts}"
    return f"{edit.name} {counts} ({some(list(dict.fromkeys(labels)), 4)})"
