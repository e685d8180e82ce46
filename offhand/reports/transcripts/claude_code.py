"""Claude Code's transcripts: a file for each conversation, and a folder beside it for its subagents."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from offhand.core.loose_json import dig, parse_json
from offhand.reports.transcripts.conversation import (
    HOOK_PREFIX,
    Action,
    LoggedConversation,
    Thread,
    ToolUse,
    Turn,
    file_names,
    is_offhand_tool,
    shell_step,
)
from offhand.reports.transcripts.rows import Count, TranscriptRow, read_rows

_USED = {"assistant", "user", "system", "attachment", "progress"}
_IGNORED = {
    *("agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob"),
    *("api-request-route", "api-request-shape", "atis-latch", "bridge-session", "call-started", "cost-state"),
    *("custom-title", "file-history-delta", "file-history-snapshot", "last-prompt", "mode", "permission-mode"),
    *("pr-link", "queue-operation", "summary", "tag", "tools-used"),
}
_ACTIONS = {
    **dict.fromkeys(("Grep", "Glob", "LS", "LSP"), Action.SEARCH),
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), Action.EDIT),
    **dict.fromkeys(("TaskOutput", "BashOutput", "Monitor"), Action.WAIT),
    **dict.fromkeys(("TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet"), Action.PLAN),
    **dict.fromkeys(("Agent", "Task", "Workflow"), Action.AGENT),
}
_SHELLS = ("Bash", "PowerShell")
_IMAGE_SIZE = 4000  # Characters that cost about as much as a screenshot.
_DELIVERY_SECONDS = 10  # At most, from the end of the mod's work to its row.
_HOOK_PREAMBLE = 80  # Room for what the client puts around a hook's text.
_REPORT_PREAMBLE = 700  # And before a subagent's report.
# Explore runs on the main model in this version. Earlier ones that were seen ran it on the cheapest.
_EXPLORE_ON_MAIN_MODEL = (2, 1, 358)
_CHEAPEST = "claude-haiku-4-5"


class _Writes(Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = 0


class _ClaudeUsage(Struct, gc=False):
    input_tokens: Count = 0
    cache_creation_input_tokens: Count | None = 0
    cache_read_input_tokens: Count | None = 0
    output_tokens: Count = 0
    cache_creation: _Writes | None = None
    speed: str | None = None


class _ContentBlock(Struct, gc=False):
    type: str = ""
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: "str | list[_ContentBlock] | _ContentBlock | None" = None


class _ClaudeMessage(Struct, gc=False):
    id: str = ""
    model: str = ""
    content: str | list[_ContentBlock] = ""
    usage: _ClaudeUsage | None = None


class _Attachment(Struct, rename="camel", gc=False):
    type: str = ""
    content: Any = None
    added_names: list[str] | None = None


class _SubagentCopy(Struct, rename="camel", gc=False):
    agent_id: str = ""
    message: "_ClaudeRow | str | None" = None


class _ClaudeRow(TranscriptRow, rename="camel", gc=False):
    subtype: str | None = None
    version: str = ""
    is_meta: bool = False
    content: Any = None
    command_run: Any = None
    message: _ClaudeMessage | None = None
    attachment: _Attachment | None = None
    data: _SubagentCopy | None = None


def find() -> list[list[Path]]:
    """Return each conversation's files."""
    projects = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude", "projects").expanduser()
    conversations = defaultdict(list)
    for folder, _, names in os.walk(projects):
        parent = Path(folder)
        owner = parent.relative_to(projects).parts[:2]
        for name in names:
            if name.endswith(".jsonl"):
                key = (*owner, name.removesuffix(".jsonl"))[:2]
                conversations[key].append(parent / name)
    return list(conversations.values())


def read(files: Sequence[Path]) -> LoggedConversation:
    conversation = LoggedConversation()
    main = _ThreadReader(conversation)
    subagents: dict[str, _ThreadReader] = defaultdict(lambda: _ThreadReader(conversation, subagent=True))
    # A subagent's own file comes first, so that it is billed and the copies of its rows are not.
    for path in sorted(files, key=lambda path: (not _is_subagent(path), path)):
        reader = main
        if _is_subagent(path):
            reader = subagents[path.stem]
            reader.thread.explore = _agent_type(path) == "Explore"
        for row in read_rows(path, _ClaudeRow, _USED, _IGNORED, conversation):
            if row.data and isinstance(row.data.message, _ClaudeRow):
                # Some versions copy a subagent's rows into the main file.
                subagents[row.data.agent_id].add(row.data.message)
            else:
                reader.add(row)
    conversation.threads = [reader.thread for reader in [main, *subagents.values()] if reader.thread.turns]
    return conversation


def _is_subagent(path: Path) -> bool:
    return path.name.startswith("agent-") or "subagents" in path.parts[-4:-1]


def _agent_type(path: Path) -> object:
    with suppress(OSError):
        return dig(parse_json(path.with_suffix(".meta.json").read_bytes()), "agentType")
    return None


class _ThreadReader:
    def __init__(self, conversation: LoggedConversation, subagent: bool = False) -> None:
        self.conversation = conversation
        self.thread = Thread(subagent=subagent)
        self.turns: dict[str, Turn] = {}
        self.steps: dict[str, ToolUse] = {}
        self.coming = Turn()  # Gathers what arrives before the next request.

    def add(self, row: _ClaudeRow) -> None:
        if row.type == "assistant":
            self._add_reply(row)
        elif row.type == "user" and row.message:
            self._add_input(row, row.message)
        elif row.attachment:
            self._add_attachment(row.attachment)
        elif row.subtype == "compact_boundary":
            self.coming.compacted = True
        elif dig(row.command_run, "command") == "off":
            self._add_from_mod(Action.OFF, str(row.content), row)

    def _add_from_mod(self, action: Action, text: str, row: _ClaudeRow) -> None:
        """Add /off's reply or a note to the latest request with the same context, or else to the next."""
        turns = self.thread.turns
        is_new_context = not turns or (self.coming.compacted and self.coming.prompt)
        step = ToolUse(action, 0, len(text), file_names(text), ended=row.time)
        self.conversation.add_step(self.coming if is_new_context else turns[-1], step, row.time - _DELIVERY_SECONDS)

    def _add_reply(self, row: _ClaudeRow) -> None:
        """Add one block of a reply to its request."""
        message = row.message
        if message and message.model == "<synthetic>":  # The client wrote it.
            return
        time = row.time
        if not (message and message.usage and time):
            self.conversation.damaged_lines += 1
            return
        usage = message.usage
        prompt = usage.input_tokens or usage.cache_read_input_tokens or usage.cache_creation_input_tokens
        if not (prompt or usage.output_tokens):
            return  # A fork's copy of a reply that a compaction kept.
        turn = self.turns.get(message.id) or self._start_turn(message, time)
        if usage.output_tokens >= turn.output:  # Each block's row repeats the usage so far.
            _set_usage(turn, usage)
        for block in _blocks(message.content):
            turn.text += len(block.text)
            turn.thinking += len(block.thinking)
            if block.type == "tool_use" and block.id not in self.steps:
                step = self.steps[block.id] = _step(block, row.version)
                self.conversation.add_step(turn, step, time)

    def _start_turn(self, message: _ClaudeMessage, time: float) -> Turn:
        turn = self.coming
        turn.id = message.id or str(time)
        turn.time = time
        turn.model = message.model
        self.turns[turn.id] = turn
        self.thread.turns.append(turn)
        self.coming = Turn()
        return turn

    def _add_input(self, row: _ClaudeRow, message: _ClaudeMessage) -> None:
        for block in _blocks(message.content):
            step = self.steps.get(block.tool_use_id)
            if step:
                _add_result(step, _blocks(block.content), row)
            elif not (row.is_meta or block.tool_use_id):
                if self.coming.compacted and not self.coming.prompt and block.text.startswith(HOOK_PREFIX):
                    self._add_from_mod(Action.NOTE, block.text, row)
                self.coming.prompt += _size(block)

    def _add_attachment(self, attachment: _Attachment) -> None:
        if attachment.type.startswith("hook_") and attachment.type != "hook_system_message":  # Only a person sees that.
            texts = attachment.content if isinstance(attachment.content, list) else [attachment.content]
            for text in map(str, texts):
                if text.startswith(HOOK_PREFIX):
                    self.coming.reminders += len(text) + _HOOK_PREAMBLE
                    self.conversation.has_offhand = True
        elif attachment.type == "mcp_instructions_delta" and "offhand" in str(attachment.added_names):
            self.conversation.has_offhand = True


def _set_usage(turn: Turn, usage: _ClaudeUsage) -> None:
    turn.input = usage.input_tokens
    turn.cache_write = usage.cache_creation_input_tokens or 0
    turn.cache_read = usage.cache_read_input_tokens or 0
    turn.output = usage.output_tokens
    turn.fast = usage.speed == "fast"
    if usage.cache_creation:
        turn.hour_write = min(usage.cache_creation.ephemeral_1h_input_tokens or 0, turn.cache_write)


def _blocks(content: str | list[_ContentBlock] | _ContentBlock | None) -> list[_ContentBlock]:
    if isinstance(content, str):
        return [_ContentBlock("text", content)]
    return content if isinstance(content, list) else []


def _size(block: _ContentBlock) -> int:
    return _IMAGE_SIZE if block.type == "image" else len(block.text)


def _step(block: _ContentBlock, version: str) -> ToolUse:
    arguments = block.input if isinstance(block.input, dict) else {}
    typed = " ".join(map(str, arguments.values()))
    size = len(typed) + len(block.name) + sum(map(len, arguments))
    if block.name in _SHELLS:
        return shell_step(str(arguments.get("command")), size)
    if block.name == "Read":
        return ToolUse(Action.READ, size, files=file_names(str(arguments.get("file_path"))))
    if is_offhand_tool(block.name):
        return ToolUse(Action.OFFHAND, size, files=file_names(typed))
    if arguments.get("subagent_type") == "Explore":
        return ToolUse(Action.EXPLORE, size, model=_explore_model(arguments, version))
    return ToolUse(_ACTIONS.get(block.name, Action.OTHER), size)


def _explore_model(arguments: dict[str, Any], version: str) -> str:
    release = tuple(map(int, re.findall(r"\d{1,9}", version)))
    if release < _EXPLORE_ON_MAIN_MODEL or arguments.get("model"):
        return _CHEAPEST
    return ""


def _add_result(step: ToolUse, blocks: list[_ContentBlock], row: _ClaudeRow) -> None:
    step.received = sum(map(_size, blocks))
    step.ended = row.time or step.started
    if step.action is Action.OFFHAND:
        step.files += file_names(" ".join(block.text for block in blocks))
    elif step.action is Action.EXPLORE:
        step.by_offhand = any(HOOK_PREFIX in block.text[:_REPORT_PREAMBLE] for block in blocks)
