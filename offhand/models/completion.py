"""Judge a model's reply strictly: only a whole answer, or calls of the tools that it was offered, is a success."""

import re
from dataclasses import dataclass

from offhand.core.errors import DelegateError
from offhand.core.loose_json import dig
from offhand.core.wording import brief
from offhand.models import context_window, written_calls
from offhand.models.chat_request import ChatRequest, Message
from offhand.models.reasoning import answer_text, restore_reasoning_fields
from offhand.models.refusals import PassingError
from offhand.models.vendors import Fields

_CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"}
_SPOILED = re.compile("filter|error|insufficient|safety|sensitive|refus|recitation|prohibit|block|abort|cancel")
_SPEAKS_OF_CALLS = re.compile("tool.?(call|use)|function.?call|invoke", re.I)


@dataclass(frozen=True)
class Completion:
    text: str
    message: Message  # Whole, because some providers want their reasoning sent back in a tool loop.


def was_cut_off(choice: Fields) -> bool:
    """Return whether the answer ran out of room. Raise if something else stopped it before its end."""
    stated = [
        choice.get("finish_reason"),
        choice.get("native_finish_reason"),
        dig(choice, "provider_specific_fields", "native_finish_reason"),  # LiteLLM turns some reasons into "stop".
    ]
    reasons = [str(reason).lower() for reason in stated]
    for reason in filter(_SPOILED.search, reasons):
        raise PassingError(f"the answer was stopped ({brief(reason, 40)})")
    return not _CUT_OFF.isdisjoint(reasons)


def completion_of(request: ChatRequest, message: Message, is_cut_off: bool) -> Completion:
    """Return the answer or the tool calls in a reply's message. Raise if it has neither."""
    restore_reasoning_fields(message)
    text = answer_text(message.get("content"), request.prompt)
    if request.tools and message.get("tool_calls"):
        return Completion(text, message)  # If one was cut off, the tool loop tells the model.
    if is_cut_off:
        raise _cut_off_error(request, text)
    if not text.strip():
        # Its reasoning may be the answer or a mere musing, and nothing tells which.
        has_reasoning = any(map(message.get, ("reasoning_content", "reasoning", "content")))
        cause = ": it stopped with text in its reasoning alone, which is not used" if has_reasoning else ""
        raise PassingError(f"the answer was empty{cause}")
    tool_names = [tool["function"]["name"] for tool in request.tools]
    start = written_calls.start_of_calls(text, tool_names)
    if start is None or (not tool_names and _SPEAKS_OF_CALLS.search(request.prompt)):
        return Completion(text, message)
    if not tool_names or request.optional.get("tool_choice") == "none":
        raise PassingError("it wrote a tool call as text in place of an answer")
    calls = written_calls.calls_in(text[start:], tool_names)
    return Completion(text[:start], message | {"content": text[:start], "tool_calls": calls})


def _cut_off_error(request: ChatRequest, text: str) -> DelegateError:
    model = request.model
    room = request.room
    if not text.strip():
        return PassingError(f"the answer was empty: it spent up to {room} tokens (max_tokens) on reasoning alone")
    if not request.cap and 0 < model.window <= request.prompt_tokens + room:
        return context_window.overflow(model, f"its window was full after {room} tokens of the answer")
    return DelegateError(f"{model.name}'s answer was cut off at {room} tokens. Raise max_tokens or ask for less.")
