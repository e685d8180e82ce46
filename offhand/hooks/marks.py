"""Recognise offhand's hooks in a client's settings."""

import os
import re

HOOKS = ("reminder", "guard", "explore", "hint")  # Each is a module here, with a function `respond`.
_FIRST_RELEASE_SCRIPTS = {"reminder": "delegate-reminder.sh", "guard": "guard.py"}


def runs_hook(text: str, hook: str) -> bool:
    return runs_outdated_hook(text, hook) or bool(re.search(rf"offhand/hooks/run\.py\S* {hook}\b", text))


def runs_outdated_hook(text: str, hook: str) -> bool:
    return hook in _FIRST_RELEASE_SCRIPTS and f"offhand/hooks/{_FIRST_RELEASE_SCRIPTS[hook]}" in text


def is_in_claude_settings(hook: str) -> bool:
    folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    try:
        with open(os.path.join(folder, "settings.json"), encoding="utf-8", errors="replace") as settings:
            return runs_hook(settings.read(), hook)
    except OSError:
        return False
