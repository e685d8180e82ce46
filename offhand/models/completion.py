"""One chat completion, judged strictly: only a whole answer to the whole input is a success."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from offhand.core.call import Call, Tokens
from offhand.core.config import ALIASES
from offhand.core.errors import DelegateError, Unavailable
from offhand.core.loose_json import dig
from offhand.core.request import Tool
from offhand.core.wording import brief
from offhand.models import catalogue, pacing, windows, written_calls
from offhand.models.exchange import Body, exchange
from offhand.models.model import Model
from offhand.models.reasoning import answer_text
from offhand.models.refusals import BadRequest, Overflow

Message = dict[str, Any]
DEFAULT_ROOM = 8192
THINKING_ALIAS = "mimo"  # The router sends it the tasks that need reasoning.
_CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"}
_SPOILED = re.compile("filter|error|insufficient|safety|sensitive|refus|recitation|prohibit|block|abort|cancel")

_refused_fields: dict[tuple[str, str], set[str]] = {}  # By endpoint and model.


@dataclass(frozen=True)
class Completion:
    text: str
    message: Message  # Whole, because some providers want their reasoning sent back in a tool loop.


async def complete(
    call: Call,
    model: Model,
    messages: Sequence[Message],
    max_tokens: int = 0,
    room: int = DEFAULT_ROOM,
    **optional: Any,
) -> Completion:
    """Ask once. `max_tokens` is the caller's firm cap; without it, `room` is a guess that may be raised once."""
    model = await catalogue.loaded(call.settings, model)
    if "tools" in optional and model.served and model.served.tools is False:
        raise Unavailable(f"{model.served.product.name} says that this model cannot use tools; choose one that can")
    question = _Question(call, model, messages, optional, firm=bool(max_tokens))
    try:
        return await question.answer(max_tokens, room)
    except Overflow as overflow:
        if overflow.window:
            catalogue.note_window(call.settings, model, overflow.window)
        window = overflow.window or model.window or room
        half_of_rest = (window - question.prompt_tokens) // 2
        if not overflow.refused or max_tokens or half_of_rest < windows.SMALLEST_ROOM:
            raise
    # It may be only the room for the answer that was too much.
    question.model = replace(model, window=window - half_of_rest)
    return await question.answer(max_tokens, room)


class _Question:
    def __init__(self, call: Call, model: Model, messages: Sequence[Message], optional: Body, firm: bool) -> None:
        self.call = call
        self.model = model
        self.messages = list(messages)
        self.optional = optional
        self.firm = firm
        self.prompt = windows.text_of(messages, optional.get("tools"))
        self.prompt_tokens = windows.estimate(model, self.prompt)

    async def answer(self, max_tokens: int, room: int) -> Completion:
        windows.require_fit(self.model, self.prompt_tokens)
        for size in [max_tokens] if max_tokens else windows.rooms(self.model, self.prompt_tokens, room):
            choice, used = await self._send(size)
            windows.require_whole_input(self.model, self.prompt, used)
            message = choice["message"]
            text = answer_text(message.get("content"), self.prompt)
            if not _was_cut_off(choice):
                return self._finished(text, message)
        if "tools" in self.optional and message.get("tool_calls"):
            return Completion("", message)  # The tool loop tells the worker which call was cut off.
        if not text.strip():
            raise Unavailable(f"the answer was empty: it spent up to {size} tokens (max_tokens) on reasoning alone")
        if not max_tokens and 0 < self.model.window <= self.prompt_tokens + size:
            raise Overflow(f"its window was full after {size} tokens of the answer{windows.advice(self.model)}")
        raise DelegateError(
            f"{self.model.name}'s answer was cut off at {size} tokens. Raise max_tokens or ask for less."
        )

    def _finished(self, text: str, message: Message) -> Completion:
        if "tools" in self.optional and message.get("tool_calls"):
            return Completion(text, message)
        if not text.strip():
            if any(map(message.get, ("reasoning_content", "reasoning", "content"))):
                # It may be the answer or a mere musing, and nothing tells which.
                raise Unavailable(
                    "the answer was empty: it stopped with text in its reasoning alone, which is not used"
                )
            raise Unavailable("the answer was empty")
        start = written_calls.start_of_calls(text)
        if start is None:
            return Completion(text, message)
        if "tools" not in self.optional:
            if start == 0 and not re.search("tool|function.call|invoke", self.prompt, re.I):
                raise Unavailable("it wrote a tool call as text in place of an answer")
            return Completion(text, message)
        calls = written_calls.calls_in(text[start:])
        if not calls or self.optional.get("tool_choice") == "none":
            raise Unavailable("it wrote a tool call as text, which could not be run")
        return Completion(text[:start], message | {"content": text[:start], "tool_calls": calls})

    async def _send(self, size: int) -> tuple[Body, Tokens]:
        """A field that the endpoint refuses is left out, now and from now on."""
        settings = self.call.settings
        refused = _refused_fields.setdefault((settings.url, self.model.id), set())
        if self.firm:  # What is refused may be this cap alone, which says nothing of later requests.
            refused = set(refused)
        seconds = pacing.seconds_for(settings, self.model, self.prompt_tokens, size)
        while True:
            dispensable = self._dispensable(size, refused)
            body = {"model": self.model.id, "messages": self.messages, **dispensable}
            if "tools" in self.optional:
                body["tools"] = self.optional["tools"]
            try:
                return await exchange(self.call, self.model, body, seconds)
            except BadRequest as refusal:
                blamed = refusal.blames(dispensable)
                if self.firm:
                    blamed -= {"max_completion_tokens"}
                if not blamed:
                    raise
                refused |= blamed

    def _dispensable(self, size: int, refused: set[str]) -> Body:
        fields = {"max_tokens": size, "stream": False, **self.optional}  # Some gateways stream unless told not to.
        fields.pop("tools", None)
        if self.firm and "max_tokens" in refused:
            fields["max_completion_tokens"] = size
        if self._is_chore():
            fields |= self.model.thinking_off
        return {name: value for name, value in fields.items() if name not in refused}

    def _is_chore(self) -> bool:
        """A hosted model that is asked for by its own name is left as the user set it up."""
        if self.call.request.tool is not Tool.DELEGATE or self.model.name == THINKING_ALIAS:
            return False
        return self.model.name in ALIASES or self.model.served is not None


def _was_cut_off(choice: Body) -> bool:
    """Raises for an answer that was stopped for any reason other than its length."""
    stated = [
        choice.get("finish_reason"),
        choice.get("native_finish_reason"),
        dig(choice, "provider_specific_fields", "native_finish_reason"),  # LiteLLM turns some reasons into "stop".
    ]
    reasons = [str(reason).lower() for reason in stated]
    for reason in reasons:
        if _SPOILED.search(reason):
            raise Unavailable(f"the answer was stopped ({brief(reason, 40)})")
    return not _CUT_OFF.isdisjoint(reasons)
