"""What a change takes away: files, most of a file, declarations and keys."""

import re
from collections.abc import Collection, Iterator, Sequence

from offhand import formats
from offhand.core.finding import Finding, doubt, note
from offhand.core.wording import plural, some
from offhand.formats import checks
from offhand.formats.diffs import lines_of
from offhand.formats.format import Nature, Unit
from offhand.formats.grammars import grammar_of
from offhand.implement.proof.test_paths import is_test
from offhand.project import landing
from offhand.project.change import Change, Changes, data_of
from offhand.project.git import list_tracked
from offhand.sandbox.private_copy import Copy

LISTED = 30
LISTED_KEYS = 5


def is_emptied(change: Change) -> bool:
    """Whether a file that is still there has lost all of its text or, unless it is code, most of its content."""
    edit = change.edit
    if not change.before or not change.after:
        return False
    if not change.after.data.strip():
        return bool(change.before.data.strip())
    return formats.of(edit.name).nature is not Nature.CODE and len(edit.after) < len(edit.before) / 2


async def lost_for_good(changes: Sequence[Change], copy: Copy, named: Collection[str]) -> list[Finding]:
    """Return a fault for each untracked file that is deleted or emptied, since git cannot bring it back."""
    moved = {change.after.data for change in changes if change.after and not change.before}
    lost = []
    for change in changes:
        name = change.path.as_posix()
        users = copy.original(name)
        if not users or name in named or (change.after and not is_emptied(change)):
            continue
        if users.data not in moved and not landing.is_our_own(copy.project.root / name, users.data):
            lost.append(change)
    tracked = await list_tracked(copy.project.root) if lost else set()
    return [
        Finding(f"{change.path} was {_fate(change)}, and is an untracked file that `files` does not name")
        for change in lost
        if change.path.as_posix() not in tracked
    ]


def deletions(changes: Sequence[Change]) -> Iterator[Finding]:
    """Yield a doubt that names each emptied file, and a note of each deleted file, declaration and key."""
    if emptied := [change.edit for change in changes if is_emptied(change) and not is_test(change.edit.name)]:
        names = some([edit.name for edit in emptied], LISTED)
        yield doubt(f"emptied, or nearly: {names}", lines_of(emptied))
    deleted = [change.path.as_posix() for change in changes if not change.after]
    edits = [change.edit for change in changes if change.after and change.edit not in emptied]
    comparisons = {edit.name: checks.compare(edit.name, edit.before, edit.after) for edit in edits}
    moved = {part.name for comparison in comparisons.values() for part in comparison.added}
    for name, comparison in comparisons.items():
        if is_test(name):
            continue
        gone = [part for part in comparison.missing if part.unit in (Unit.DECLARATION, Unit.KEY)]
        stubs = [old for old, new in comparison.changed if old.body_lines and new.body_lines == 0]
        labels = [part.label for part in gone if part.name not in moved]
        if len(labels) > LISTED_KEYS and gone[0].unit is Unit.KEY:  # A lock file loses hundreds.
            labels = [plural(len(labels), "key")]
        deleted += [f"{label} in {name}" for label in labels]
        deleted += [f"the body of {part.label} in {name}" for part in stubs]
    if deleted:
        yield note(f"deleted: {some(deleted, LISTED)}")


def still_named(changes: Sequence[Change], copy: Copy, state: Changes) -> Iterator[Finding]:
    """Yield a doubt for each function that is renamed or deleted, has no namesake, and is still named in code."""
    edits = [change.edit for change in changes if grammar_of(change.edit.name) and not is_test(change.edit.name)]
    gone = {part.name for edit in edits for part in formats.of(edit.name).outline(edit.before) if part.body_lines}
    gone -= {part.name for edit in edits for part in formats.of(edit.name).outline(edit.after)}
    if not gone:
        return
    texts = {}
    for file in filter(grammar_of, sorted({*copy.selection.unignored, *state})):
        text = (data_of(copy.original(file, state)) or b"").decode(errors="replace")
        if any(name in text for name in gone):
            texts[file] = text
    for name in sorted(gone):
        word = re.compile(rf"\b{re.escape(name)}\b")
        users = {file: text for file, text in texts.items() if name in text and word.search(text)}
        declared = (part.name for file, text in users.items() for part in formats.of(file).outline(text))
        if users and name not in declared:
            yield doubt(f"`{name}` is gone, and is still named in {some(list(users))}")


def _fate(change: Change) -> str:
    return "emptied" if change.after else "deleted"
