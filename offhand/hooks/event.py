"""What a client tells a hook, and the two things that a hook may answer. Neither grants or rewrites anything."""

import json
import os


class Event:
    def __init__(self, client: str, given: bytes) -> None:
        self.client = client
        self.fields = json.loads(given or "{}")

    @property
    def folder(self) -> str:
        return os.path.realpath(str(self.fields["cwd"]))

    @property
    def session(self) -> str:
        return str(self.fields["session_id"])

    @property
    def prompt_id(self) -> str:
        """Return the id of the person's message that the agent is working on."""
        return f"{self.session} {self.fields.get('prompt_id') or self.fields.get('turn_id')}"

    @property
    def is_from_subagent(self) -> bool:
        return bool(self.fields.get("agent_id"))


def added_context(event_name: str, text: str) -> str:
    """Return the output that adds a text to the end of the conversation, after its cached part."""
    return _output(event_name, additionalContext=text)


def turned_back(reason: str) -> str:
    """Return the output that stops a tool, and shows the agent the reason in place of its result."""
    return _output("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason)


def _output(event_name: str, **fields: str) -> str:
    return json.dumps({"hookSpecificOutput": {"hookEventName": event_name, **fields}})
