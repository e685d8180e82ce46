"""Recognise offhand's hooks in a client's settings."""

import os
import re

# Each hook's name in an installed command, with the module here whose `respond` answers it.
HOOKS = {"reminder": "reminder", "guard": "guard", "hint": "hints", "mod": "mod"}
_FIRST_RELEASE_SCRIPTS = {"reminder": "delegate-reminder.sh", "guard": "guard.py"}  # Setup must replace these.


def runs_hook(text: str, hook: str) -> bool:
    """Return whether a command or a settings file runs this hook."""
    if hook in _FIRST_RELEASE_SCRIPTS and f"offhand/hooks/{_FIRST_RELEASE_SCRIPTS[hook]}" in text:
        return True
    return bool(re.search(rf"offhand/hooks/run\.py\S* {hook}\b", text))


def is_in_claude_settings(hook: str) -> bool:
    folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    try:
        with open(os.path.join(folder, "settings.json"), encoding="utf-8", errors="replace") as settings:
            return runs_hook(settings.read(), hook)
    except OSError:
        return False
