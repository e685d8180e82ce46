"""One request for a chat completion, and how it changes when the endpoint refuses it or cuts its answer off."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from offhand.models.context_window import SMALLEST_ROOM
from offhand.models.model import Model
from offhand.models.refusals import BadRequest, Overflow
from offhand.models.vendors import Fields

Message = dict[str, Any]
Schema = dict[str, Any]  # Of a tool.


@dataclass
class ChatRequest:
    model: Model
    messages: Sequence[Message]
    tools: Sequence[Schema]
    optional: Fields  # What the request can do without.
    refused: set[str]  # The fields that the endpoint does not take for this model.
    prompt: str  # As `prompt_text` gives it.
    prompt_tokens: int
    cap: int  # The caller's firm cap on the answer's tokens, or 0.
    room: int  # The tokens to allow the answer. Without a cap, this is a guess.

    def __post_init__(self) -> None:
        self._most_room = min(self.room * 4, self.model.max_output or self.room * 4)
        if self.model.window:
            self._most_room = min(self._most_room, max(self.model.window - self.prompt_tokens, SMALLEST_ROOM))
        self.room = min(self.room, self._most_room)
        if self.cap:
            self.room = self._most_room = self.cap
            self.refused = set(self.refused)  # What is refused may be this cap alone, which says nothing of others.

    def body(self) -> Fields:
        body = {"model": self.model.id, "messages": self.messages, **self._optional_fields()}
        if self.tools:
            body["tools"] = self.tools
        if self.cap and "max_tokens" in self.refused:
            body["max_completion_tokens"] = self.cap
        return body

    def leave_out(self, refusal: BadRequest) -> None:
        """Drop the optional fields that a refusal blames, for later requests too. Raise it if it blames none."""
        blamed = refusal.blames(self._optional_fields())
        if not blamed:
            raise refusal
        self.refused |= blamed

    def widen(self) -> bool:
        """Allow the answer all the room that it may have, and return whether that is more than it had."""
        had = self.room
        self.room = self._most_room
        return self.room > had

    def narrow(self, overflow: Overflow) -> None:
        """Allow the answer less room, in case only that was too much. Raise the overflow if that cannot help."""
        half_of_rest = ((overflow.window or self.room) - self.prompt_tokens) // 2
        if self.cap or not overflow.refused or not SMALLEST_ROOM <= half_of_rest < self.room:
            raise overflow
        self.room = self._most_room = half_of_rest

    def _optional_fields(self) -> Fields:
        fields = {"max_tokens": self.room, "stream": False, **self.optional}  # Some gateways stream unless told not to.
        return {name: value for name, value in fields.items() if name not in self.refused}


def prompt_text(messages: Sequence[Message], tools: Sequence[Schema]) -> str:
    """Return all that takes room in the window. A conversation's next turn starts with the same text."""
    parts = [json.dumps(tools)] if tools else []
    for message in messages:
        parts.append(str(message.get("content") or ""))
        if message.get("tool_calls"):
            parts.append(json.dumps(message["tool_calls"], ensure_ascii=False))
    return "\n".join(parts)
