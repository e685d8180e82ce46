"""Read a conversation of Claude Code's, in the form of the Messages API: its text, and what a note must keep of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from offhand.core.shell_commands import Purpose, purpose_of
from offhand.hooks import note_text

Json = dict[str, Any]

_REMINDER = "<system-reminder>"
_TYPED_MEANWHILE = f"\n{_REMINDER}\nThe user sent a new message while you were working:\n"
_AFTER_TYPED = "\n\nThis is how Claude Code surfaces"
_PROMPT_COMMAND = "<command-message>"
_NOT_A_REQUEST = (  # How text starts that has the user's role, but that the client wrote or has carried out itself.
    *(_REMINDER, "<local-command-", "<command-name>", "<bash-", "<task-notification>", "<teammate-message", "<ide_"),
    *("[Request interrupted", "[Image: ", "Tool loaded.", "Stop hook feedback:", "Continue from where you left off."),
    "This session is being continued from a previous conversation",
)
_OWN_COMMANDS = ("/compact", "/off")  # While one runs, it is the last message.
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_SHELLS = ("Bash", "PowerShell")
_CHECK_CHARS = 1500
_EDITED_SINCE = "Files were edited after this check."


@dataclass
class ApiConversation:
    kept: note_text.Kept = field(default_factory=note_text.Kept)
    passages: list[tuple[str, str]] = field(default_factory=list)  # Each with the name of its file, if it is one.
    _calls: dict[str, Json] = field(default_factory=dict)
    _skill_follows: bool = False  # The client gives a skill's or a command's text in the user's role.

    def add(self, role: str, block: Json) -> None:
        """Take in one block. Thinking and images are left out."""
        match block["type"]:
            case "text" if role == "user":
                self._add_input(block["text"])
            case "text":
                self._skill_follows = False
                self._add_passage("Agent", block["text"])
            case "tool_use":
                self._skill_follows = False
                self._calls[block["id"]] = block
                arguments = [f"{name}: {value}" for name, value in block["input"].items()]
                self._add_passage(f"Agent calls {block['name']}", "\n".join(arguments), _file_of(block))
            case "tool_result":
                self._add_result(block)

    def _add_passage(self, speaker: str, text: str, name: str = "") -> None:
        self.passages.append((f"[{speaker}]\n{text}\n", name))

    def _add_input(self, text: str) -> None:
        text = text.strip()
        speaker = "Claude Code"
        if text.startswith(note_text.OPENING):
            self.kept = note_text.parse(text)
        elif text and not text.startswith(_NOT_A_REQUEST) and text.split()[0] not in _OWN_COMMANDS:
            if not self._skill_follows:
                speaker = "User"
                self.kept.requests.append(text)
            self._skill_follows = text.startswith(_PROMPT_COMMAND)
        self._add_passage(speaker, text)

    def _add_result(self, result: Json) -> None:
        call = self._calls.get(result["tool_use_id"], {"name": "", "input": {}})
        blocks = _blocks(result.get("content", ""))
        text, *typed = "\n".join(block.get("text", "") for block in blocks).split(_TYPED_MEANWHILE)
        if call["name"] == "Read":  # Secrets are found by the shape of a file's own lines.
            text = "\n".join(line.lstrip(" 0123456789").removeprefix("→") for line in text.split("\n"))
        self._add_passage(f"Result of {call['name']}", text, _file_of(call))
        for message in typed:
            self._add_input(message.partition(_AFTER_TYPED)[0])
        command = call["input"].get("command", "")
        if call["name"] in _SHELLS and purpose_of(command) is Purpose.CHECK:
            self.kept.check = [command[:_CHECK_CHARS], f"Its output ended:\n{text[-_CHECK_CHARS:]}"]
        elif not result.get("is_error"):
            self._add_success(call, text)

    def _add_success(self, call: Json, text: str) -> None:
        """Keep what a tool's call has changed."""
        kept = self.kept
        arguments = call["input"]
        match call["name"]:
            case name if name in _EDITORS:
                kept.files = list(dict.fromkeys([*kept.files, _file_of(call)]))
                if kept.check and _EDITED_SINCE not in kept.check:
                    kept.check.append(_EDITED_SINCE)
            case "TodoWrite":
                kept.todos = [todo["content"] for todo in arguments["todos"] if todo["status"] != "completed"]
            case "TaskCreate":  # Only the result has its number: "Task #1 created successfully".
                number = text.removeprefix("Task ").partition(" ")[0]
                kept.todos.append(f"{number} {arguments['subject']}")
            case "TaskUpdate" if arguments.get("status") in ("completed", "deleted"):
                kept.todos = [todo for todo in kept.todos if not todo.startswith(f"#{arguments['taskId']} ")]
            case "Skill" if text.startswith("Launching skill"):
                self._skill_follows = True


def read(messages: Iterable[Json]) -> ApiConversation:
    conversation = ApiConversation()
    for message in messages:
        for block in _blocks(message["content"]):
            conversation.add(message["role"], block)
    return conversation


def _blocks(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _file_of(call: Json) -> str:
    arguments = call["input"]
    return str(arguments.get("file_path") or arguments.get("notebook_path", ""))
