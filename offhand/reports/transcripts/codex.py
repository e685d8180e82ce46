"""Codex's transcripts: a file for each conversation, subagent and fork."""

import os
import re
from collections.abc import Sequence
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

_USED = {"session_meta", "turn_context", "event_msg", "response_item", "compacted"}
_IGNORED = {"inter_agent_communication_metadata", "token_usage_record", "world_state"}
_ACTIONS = {
    "apply_patch": Action.EDIT,
    "view_image": Action.READ,
    "update_plan": Action.PLAN,
    **dict.fromkeys(("write_stdin", "wait"), Action.WAIT),
    **dict.fromkeys(("spawn_agent", "wait_agent", "close_agent", "list_agents"), Action.AGENT),
    **dict.fromkeys(("send_input", "send_message", "followup_task"), Action.AGENT),
}
_SHELLS = ("exec_command", "shell", "shell_command")
# Newer versions have one tool, `exec`, whose input is JavaScript that calls the others.
_SCRIPTED_TOOL = re.compile(r"tools\.(\w+)\(")
_SCRIPTED_COMMAND = re.compile(r'\bcmd"?: *("[^"\\]*(?:\\.[^"\\]*)*")')


class _CodexUsage(Struct, frozen=True, gc=False):
    input_tokens: Count = 0  # With the cached and written ones.
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0
    output_tokens: Count = 0


class _Info(Struct, gc=False):
    total_token_usage: _CodexUsage | None = None
    last_token_usage: _CodexUsage | None = None


class _Payload(Struct, gc=False):
    type: str = ""
    id: str | None = None
    turn_id: str | None = None
    source: Any = None
    model: str | None = None
    info: _Info | None = None
    role: str | None = None
    content: Any = None
    call_id: str | None = None
    name: str | None = None
    namespace: str | None = None
    arguments: Any = None
    input: Any = None
    output: Any = None


class _CodexRow(TranscriptRow, gc=False):
    payload: _Payload | None = None


def find() -> list[list[Path]]:
    """Return each conversation's files."""
    home = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()
    return [[path] for folder in ("sessions", "archived_sessions") for path in (home / folder).rglob("*.jsonl")]


def read(files: Sequence[Path]) -> LoggedConversation:
    reader = _RolloutReader()
    for row in read_rows(files[0], _CodexRow, _USED, _IGNORED, reader.conversation):
        time = row.time
        if row.payload and time:
            reader.add(row.type, row.payload, time)
        else:
            reader.conversation.damaged_lines += 1
    if reader.thread.turns:
        reader.conversation.threads.append(reader.thread)
    return reader.conversation


class _RolloutReader:
    def __init__(self) -> None:
        self.conversation = LoggedConversation()
        self.thread = Thread(codex=True)
        self.steps: dict[str | None, ToolUse] = {}
        self.coming = Turn()  # A request's usage is logged after its reply.
        self.model = ""
        self.scope = ""  # The prompt being answered, or else the conversation. A fork's copies keep it.
        self.total = _CodexUsage()

    def add(self, kind: str, payload: _Payload, time: float) -> None:
        if kind == "response_item":
            self._add_item(payload, time)
        elif payload.type == "token_count" and payload.info:
            self._end_turn(payload.info, time)
        elif kind == "turn_context":
            self.model = payload.model or self.model
            self.scope = payload.turn_id or self.scope
        elif kind == "compacted":
            self.coming.compacted = True
        elif kind == "session_meta":
            self.scope = payload.id or ""
            if dig(payload.source, "subagent"):
                self.thread.subagent = True

    def _add_item(self, item: _Payload, time: float) -> None:
        if item.type in ("function_call", "custom_tool_call"):
            step = self.steps[item.call_id] = _step(item)
            self.conversation.add_step(self.coming, step, time)
        elif item.output is not None and item.call_id in self.steps:
            step = self.steps[item.call_id]
            text = _text(item.output)
            step.received = len(text)
            step.ended = time
            if step.action is Action.OFFHAND:
                step.files += file_names(text)
        elif item.type == "message":
            self._add_message(item.role, _text(item.content))

    def _add_message(self, role: str | None, text: str) -> None:
        if role == "assistant":
            self.coming.text += len(text)
        elif text.startswith(HOOK_PREFIX):
            self.coming.reminders += len(text)
            self.conversation.has_offhand = True
        elif role == "user":
            self.coming.prompt = len(text)  # Only the last: AGENTS.md and the environment come in the user's name too.

    def _end_turn(self, info: _Info, time: float) -> None:
        used = info.last_token_usage
        if not used or info.total_token_usage == self.total:  # The event repeats.
            return
        self.total = info.total_token_usage or self.total
        if not (used.input_tokens or used.output_tokens):
            return
        turn = self.coming
        turn.id = f"{self.scope or time} {info.total_token_usage or time}"
        turn.time = time
        turn.model = self.model
        turn.cache_read = min(used.cached_input_tokens, used.input_tokens)
        turn.cache_write = min(used.cache_write_input_tokens, used.input_tokens - turn.cache_read)
        turn.input = used.input_tokens - turn.cache_read - turn.cache_write
        turn.output = used.output_tokens
        self.thread.turns.append(turn)
        self.coming = Turn()


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(str(dig(part, "text") or "") for part in content)
    return str(content or "")


def _step(item: _Payload) -> ToolUse:
    typed = str(item.arguments or item.input or "")
    names = _SCRIPTED_TOOL.findall(typed) if item.name == "exec" else [item.name or ""]
    if any(map(is_offhand_tool, [item.namespace or "", *names])):
        return ToolUse(Action.OFFHAND, len(typed), files=file_names(typed))
    if "apply_patch" not in names and any(name in _SHELLS for name in names):
        return shell_step(_command(item.name, typed), len(typed))
    actions = [_ACTIONS[name] for name in names if name in _ACTIONS]
    return ToolUse(actions[0] if actions else Action.OTHER, len(typed))


def _command(tool: str | None, typed: str) -> str:
    if tool == "exec":
        return "\n".join(str(parse_json(quoted)) for quoted in _SCRIPTED_COMMAND.findall(typed))
    arguments = parse_json(typed)
    command = dig(arguments, "cmd") or dig(arguments, "command") or ""
    return str(command[-1] if isinstance(command, list) else command)  # As in ["bash", "-lc", COMMAND].
