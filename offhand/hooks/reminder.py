"""Remind an agent, at each prompt and as each subagent starts, of the tools that it has."""

import json

from offhand.core.errors import DelegateError
from offhand.core.names import WHEN_NOT_TO
from offhand.hooks import memory
from offhand.hooks.event import Event, added_context
from offhand.project import consent


def respond(event: Event) -> str | None:
    memory.forget_old()  # Of all the hooks, this one runs least often.
    if event.fields.get("hook_event_name") == "SubagentStart":
        return added_context("SubagentStart", _text())
    match event.client:
        case "qwen" if event.fields.get("prompt") == "":  # It runs the hook again after each tool result.
            return None
        case "codex" | "qwen":
            return added_context("UserPromptSubmit", _text())
        case "gemini":
            return added_context("BeforeAgent", _text())
        case "copilot":
            return json.dumps({"additionalContext": _text()})
        case "cursor":
            return json.dumps({"continue": True, "additional_context": _text()})
    return _text()


def _text() -> str:
    """Return the reminder of the tools that some project has allowed."""
    # Every copy stays in the conversation, so it is 240 characters at most.
    try:
        grants = list(consent.grants().values())
    except DelegateError:
        grants = []
    chores = "bulk chores (translations, docstrings, logs, boilerplate)"
    more = ""
    if grants:
        more = " Ask `research` before opening files."
    if any(grant.run for grant in grants):
        chores = "bulk chores"
        more += " Code changes: plan, hand to `implement` with a check, trust an OK."
    return f"offhand: give {chores} to `delegate` by path. {WHEN_NOT_TO}{more}"
