"""A conversation as the bill sees it. Sizes are in characters, and usage in tokens as logged."""

import re
from collections import Counter
from enum import Enum, auto

from msgspec import Struct, field

from offhand.core.shell_commands import Purpose, purpose_of

HOOK_PREFIX = "offhand:"  # How a reminder, a hint or a hook's answer starts.
_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]{1,100}\.[A-Za-z]\w{0,9}")
_LONGEST_REPLY = 20_000


class Action(Enum):
    READ = auto()
    SEARCH = auto()
    HISTORY = auto()
    EDIT = auto()
    CHECK = auto()
    SHELL = auto()
    WAIT = auto()  # A poll of a running command.
    PLAN = auto()  # A to-do list.
    AGENT = auto()
    EXPLORE = auto()
    OFFHAND = auto()
    OFF = auto()  # A person's /off. It counts as a step of the request before it, as does the next.
    NOTE = auto()  # In place of a compaction.
    OTHER = auto()

    __hash__ = object.__hash__  # Enum's own is written in Python, and these are looked up for every step.


OFFHANDS = (Action.OFFHAND, Action.OFF, Action.NOTE)


class ToolUse(Struct, gc=False):
    """One call of a tool."""

    action: Action
    sent: int
    received: int = 0
    files: tuple[str, ...] = ()  # Those that it reads, or that a call of offhand names. They are never stored.
    started: float = 0
    ended: float = 0
    by_offhand: bool = False  # offhand answered in the tool's place.
    model: str = ""  # What a subagent runs on, if not its parent's model.


class Turn(Struct, gc=False):
    """One request to the model."""

    id: str = ""
    time: float = 0
    model: str = ""
    fast: bool = False
    input: int = 0  # Without the cached tokens.
    cache_write: int = 0
    hour_write: int = 0  # The part of `cache_write` that is kept for an hour.
    cache_read: int = 0
    output: int = 0
    text: int = 0
    thinking: int = 0
    steps: list[ToolUse] = []
    # What came between the previous request and this one.
    prompt: int = 0
    reminders: int = 0
    compacted: bool = False


class Thread(Struct):
    """Requests that share a context: the main agent's, or one subagent's."""

    turns: list[Turn] = []
    subagent: bool = False
    explore: bool = False
    codex: bool = False


class LoggedConversation(Struct):
    threads: list[Thread] = []
    has_offhand: bool = False
    unknown_rows: Counter[str] = field(default_factory=Counter)
    damaged_lines: int = 0
    unreadable_files: int = 0

    def add_step(self, turn: Turn, step: ToolUse, time: float) -> None:
        step.started = time
        turn.steps.append(step)
        if step.action in OFFHANDS:
            self.has_offhand = True


_SHELL_ACTIONS = {
    Purpose.SEARCH: Action.SEARCH,
    Purpose.READ: Action.READ,
    Purpose.HISTORY: Action.HISTORY,
    Purpose.EDIT: Action.EDIT,
    Purpose.CHECK: Action.CHECK,
    Purpose.OFFHAND: Action.OFFHAND,
}


def shell_step(command: str, sent: int) -> ToolUse:
    action = _SHELL_ACTIONS.get(purpose_of(command), Action.SHELL)
    if action is Action.READ or action is Action.OFFHAND:
        return ToolUse(action, sent, files=file_names(command))
    return ToolUse(action, sent)


def file_names(text: str) -> tuple[str, ...]:
    """Return whatever looks like a file's name in a text, without its folder."""
    return tuple(_FILE_NAME.findall(text[:_LONGEST_REPLY]))


def is_offhand_tool(name: str) -> bool:
    """Return whether a tool is offhand's, as registered by setup or by the plugin."""
    return name.startswith(("mcp__offhand", "mcp__plugin_offhand"))
