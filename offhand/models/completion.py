"""One chat completion, judged strictly: only a whole answer is a success."""

import asyncio
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from offhand.core.call import Call, tokens
from offhand.core.errors import DelegateError, Unavailable
from offhand.core.loose_json import dig, parse_json
from offhand.core.wording import brief
from offhand.models import costs, endpoint, refusals
from offhand.models.catalogue import Model
from offhand.models.reasoning import answer_text
from offhand.models.transport import Response

Message = dict[str, Any]
Body = dict[str, Any]
DEFAULT_ROOM = 8192
SMALLEST_ROOM = 256
_CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"}
_SPOILED = re.compile("filter|error|insufficient|safety|sensitive|refus|recitation|prohibit|block|abort|cancel")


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
    prompt = "\n".join(str(message.get("content") or "") for message in messages)
    sizes = [max_tokens] if max_tokens else _rooms(model, prompt, room)
    for size in sizes:
        body = {"model": model.id, "messages": list(messages), "max_tokens": size, **optional}
        choice = await _choice(call, model, body, prompt, firm=bool(max_tokens))
        message = choice["message"]
        text = answer_text(message.get("content"), prompt)
        calls_tools = "tools" in optional and message.get("tool_calls")
        if _was_cut_off(choice):
            continue
        if text.strip() or calls_tools:
            return Completion(text, message)
        if not any(map(message.get, ("reasoning_content", "reasoning", "content"))):
            raise Unavailable("the answer was empty")
    if calls_tools:
        return Completion("", message)  # The tool loop tells the worker which call was cut off.
    if not text.strip():
        raise Unavailable(f"the answer was empty: it spent up to {size} tokens (max_tokens) on reasoning alone")
    raise DelegateError(f"{model.name}'s answer was cut off at {size} tokens. Raise max_tokens or ask for less.")


def _rooms(model: Model, prompt: str, room: int) -> list[int]:
    """The guess, then four times as much, as far as the model allows."""
    most = room * 4
    if model.max_output:
        most = min(most, model.max_output)
    if model.window:
        left_in_window = model.window - tokens(prompt) * 5 // 4
        most = min(most, max(left_in_window, SMALLEST_ROOM))
    return [room, most] if most > room else [most]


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


async def _choice(call: Call, model: Model, body: Body, prompt: str, firm: bool) -> Body:
    started = time.monotonic()
    response = await _post(call, model, body)
    optional = [name for name in ("max_tokens", "tool_choice", "response_format") if name in body]
    if refused := refusals.refused_fields(response, optional):
        response = await _post(call, model, _without(body, refused, firm))
    data = parse_json(response.body)
    choice = dig(data, "choices", 0)
    usage = dig(data, "usage")
    answered = response.status == 200 and isinstance(dig(choice, "message"), dict)
    if answered or usage:
        costs.count_reply(call, model, response, usage, time.monotonic() - started)
    if not answered or choice.get("error"):
        raise refusals.failure(response)
    _require_whole_input(prompt, costs.tokens_used(usage).input)
    return dict(choice)


def _without(body: Body, refused: list[str], firm: bool) -> Body:
    accepted = {name: value for name, value in body.items() if name not in refused}
    if firm and "max_tokens" in refused:
        accepted["max_completion_tokens"] = body["max_tokens"]
    return accepted


def _require_whole_input(prompt: str, tokens_read: int) -> None:
    """No tokenizer packs ten characters into a token, once runs of spaces and rules are taken out."""
    most_characters = 10 * tokens_read
    if tokens_read < 500 or len(prompt) <= most_characters:
        return
    if len(re.sub(r"(\W)\1+", r"\1", prompt)) > most_characters:
        raise Unavailable(
            f"the server read only {tokens_read} tokens of {len(prompt)} characters, so it cut the input. Raise its "
            "context length (Ollama: num_ctx or OLLAMA_CONTEXT_LENGTH; llama.cpp: --ctx-size)"
        )


async def _post(call: Call, model: Model, body: Body) -> Response:
    started = time.monotonic()
    try:
        return await endpoint.send(call.settings, "chat/completions", body)
    except (OSError, asyncio.CancelledError) as error:
        costs.count_unanswered(call, model, time.monotonic() - started)
        if isinstance(error, TimeoutError):
            raise Unavailable(f"no answer within {call.settings.timeout:g} s (DELEGATE_TIMEOUT)", cooldown=30) from None
        if isinstance(error, OSError):
            raise Unavailable(f"the connection failed: {error}", cooldown=15) from None
        raise
