"""Put offhand's entries among a user's settings, and pick them out again."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from offhand.core.errors import DelegateError
from offhand.hooks.installed import runs_hook
from offhand.setup.settings_file import Table

SERVER = "offhand"  # A table of this name is ours alone. Elsewhere the user's values win.


@dataclass(frozen=True)
class Merger:
    path: Path
    hook: str  # Every command that runs this hook is ours, whichever setup wrote it.
    first: bool  # Our items lead a list.

    def merged(self, theirs: Table, ours: Table, inside_ours: bool = False) -> Table:
        merged = dict(theirs)
        for key, value in ours.items():
            old = theirs.get(key)
            if isinstance(old, dict) and isinstance(value, dict):
                merged[key] = self.merged(old, value, inside_ours or key == SERVER)
            elif old is None or inside_ours:
                merged[key] = value
            elif isinstance(old, list) and isinstance(value, list):
                merged[key] = self._merged_list(old, value)
            elif isinstance(value, dict | list):
                kind = "an object" if isinstance(value, dict) else "a list"
                raise DelegateError(f"`{key}` in {self.path} should be {kind}. Mend it, then run this again.")
        return merged

    def without(self, theirs: Table, ours: Table) -> Table:
        rest = dict(theirs)
        for key in theirs.keys() & ours.keys():
            rest[key] = self._remainder(theirs[key], ours[key])
            emptied = bool(theirs[key]) and not rest[key]
            if key == SERVER or theirs[key] == ours[key] or emptied:
                del rest[key]
        return rest

    def _remainder(self, theirs: Any, ours: Any) -> Any:
        if isinstance(theirs, dict) and isinstance(ours, dict):
            return self.without(theirs, ours)
        if isinstance(theirs, list) and isinstance(ours, list):
            return self._others(theirs, ours)
        return theirs

    def _merged_list(self, old: list[Any], ours: list[Any]) -> list[Any]:
        others = self._others(old, ours)
        wanted = ours + others if self.first else others + ours
        only_reordered = len(old) == len(wanted) and all(item in old for item in wanted)
        return old if only_reordered else wanted

    def _others(self, items: list[Any], ours: list[Any]) -> list[Any]:
        """Return a list without our rules and hooks."""
        kept = []
        for item in items:
            if _is_hook_group(item):  # A person may have put a hook of their own into our group.
                their_hooks = self._others(item["hooks"], [])
                if their_hooks:
                    kept.append(item | {"hooks": their_hooks})
            elif item not in ours and not self._is_our_hook(item):
                kept.append(item)
        return kept

    def _is_our_hook(self, item: Any) -> bool:
        if not self.hook or not isinstance(item, dict):
            return False
        return runs_hook(str(item.get("command")), self.hook)


def _is_hook_group(item: Any) -> bool:
    return isinstance(item, dict) and isinstance(item.get("hooks"), list) and bool(item["hooks"])
