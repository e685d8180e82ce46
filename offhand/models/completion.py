"""One chat completion, judged strictly: only a whole answer is a success."""

import email.utils
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from offhand.core.call import Call, tokens
from offhand.core.errors import DelegateError, Unavailable
from offhand.core.loose_json import dig, is_amount, parse_json, whole_number
from offhand.core.wording import brief, without_keys
from offhand.models import endpoint
from offhand.models.catalogue import LOCAL, Model
from offhand.models.reasoning import answer_text
from offhand.models.transport import Response

Message = dict[str, Any]
DEFAULT_ROOM = 8192
_CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"}
_SPOILED = re.compile("filter|error|insufficient|safety|sensitive|refus|recitation|prohibit|block|abort|cancel")
_UNSUPPORTED = re.compile(r"unsupported|not support|unrecogni[sz]ed|unknown|not (allowed|permitted)|range|too large")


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
    limits = [model.max_output, model.window and max(model.window - tokens(prompt) * 5 // 4, 256)]
    rooms = sorted({min(filter(None, [size, *limits])) for size in (room, room * 4)})
    for size in [max_tokens] if max_tokens else rooms:
        body = {"model": model.id, "messages": list(messages), "max_tokens": size, **optional}
        choice = await _choice(call, model, body, prompt, firm=bool(max_tokens))
        native = dig(choice, "provider_specific_fields", "native_finish_reason")
        reasons = {str(it).lower() for it in (choice.get("finish_reason"), choice.get("native_finish_reason"), native)}
        if spoiled := sorted(filter(_SPOILED.search, reasons)):
            raise Unavailable(f"the answer was stopped ({brief(spoiled[0], 40)})")
        message = choice["message"]
        text = answer_text(message.get("content"), prompt)
        if not reasons & _CUT_OFF:
            if text.strip() or ("tools" in optional and message.get("tool_calls")):
                return Completion(text, message)
            if not (message.get("reasoning_content") or message.get("reasoning") or message.get("content")):
                raise Unavailable("the answer was empty")
    if "tools" in optional and message.get("tool_calls"):
        return Completion("", message)  # The tool loop tells the worker which call was cut off.
    if not text.strip():
        raise Unavailable(f"the answer was empty: it spent up to {size} tokens (max_tokens) on reasoning alone")
    raise DelegateError(f"{model.name}'s answer was cut off at {size} tokens. Raise max_tokens or ask for less.")


async def _choice(call: Call, model: Model, body: dict[str, Any], prompt: str, firm: bool) -> dict[str, Any]:
    started = time.monotonic()
    response = await _post(call, model, body)
    if response.status in (400, 422) and _UNSUPPORTED.search(complaint := _complaint(response).lower()):
        refused = [name for name in ("max_tokens", "tool_choice") if name in body and name in complaint]
        if refused:
            renamed = {"max_completion_tokens": body["max_tokens"]} if firm and "max_tokens" in refused else {}
            response = await _post(call, model, {k: v for k, v in body.items() if k not in refused} | renamed)
    data = parse_json(response.body)
    choice = dig(data, "choices", 0)
    answered = response.status == 200 and isinstance(dig(choice, "message"), dict)
    read = _count(call, model, response, data, time.monotonic() - started) if answered or dig(data, "usage") else 0
    if not answered or choice.get("error"):
        raise _failure(response)
    # No tokenizer packs ten characters into a token, once runs of spaces and rules are taken out.
    if read >= 500 and len(prompt) > 10 * read and len(re.sub(r"(\W)\1+", r"\1", prompt)) > 10 * read:
        raise Unavailable(
            f"the server read only {read} tokens of {len(prompt)} characters, so it cut the input. Raise its context "
            "length (Ollama: num_ctx or OLLAMA_CONTEXT_LENGTH; llama.cpp: --ctx-size)"
        )
    return dict(choice)


async def _post(call: Call, model: Model, body: dict[str, Any]) -> Response:
    started, unanswered = time.monotonic(), True
    try:
        response = await endpoint.send(call.settings, "chat/completions", body)
        unanswered = False
        return response
    except TimeoutError:
        raise Unavailable(f"no answer within {call.settings.timeout:g} s (DELEGATE_TIMEOUT)", cooldown=30) from None
    except OSError as error:
        raise Unavailable(f"the connection failed: {error}", cooldown=15) from None
    except DelegateError:
        unanswered = False  # Nothing was sent.
        raise
    finally:
        if unanswered:  # The provider may bill for it, at a price that we never learn.
            call.count(model.name, _billing(model, None), (0, 0, 0), None, time.monotonic() - started, model.known)


def _billing(model: Model, usd: float | None) -> str:
    return "local" if model.hosts == {LOCAL} and not usd else "paid"


def _count(call: Call, model: Model, response: Response, data: Any, seconds: float) -> int:
    """Record the spend, and return how many input tokens the server says it read."""
    usage = dig(data, "usage")
    cache_fields = ("prompt_cache_hit_tokens", "cache_read_input_tokens", "cached_tokens")
    cached = whole_number(dig(usage, "prompt_tokens_details", "cached_tokens"), *(dig(usage, f) for f in cache_fields))
    read = whole_number(dig(usage, "prompt_tokens"))
    used = (read if read >= cached else read + cached, cached, whole_number(dig(usage, "completion_tokens")))
    reported = [dig(usage, "cost")]
    with suppress(ValueError):
        reported.append(float(response.headers.get("x-litellm-response-cost", "")))
    usd = next((cost for cost in reported if is_amount(cost) and cost), None)
    if usd is None and model.rates and any(used):
        usd = model.rates.price(*used)
    call.count(model.name, _billing(model, usd), used, usd, seconds, model.known)
    return used[0]


def _complaint(response: Response) -> str:
    data = parse_json(response.body)
    if data is None:
        return re.sub(r"<[^<>]*>", " ", response.body[:4000].decode(errors="replace"))
    paths: list[tuple[str | int, ...]] = [("error", "message"), ("error",), ("message",), ("detail",)]
    paths += [(0, "error", "message"), ("choices", 0, "error", "message")]
    return str(next(filter(None, (dig(data, *path) for path in paths)), "the reply held no answer"))


def _failure(response: Response) -> Unavailable:
    status, complaint = response.status, _complaint(response)
    message = f"HTTP {status}: {brief(without_keys(complaint[:3000]))}"
    if 300 <= status < 400:
        return Unavailable(f"HTTP {status}: redirects are not followed; set DELEGATE_BASE_URL to the final address")
    if "No connected db" in complaint:
        return Unavailable("the proxy refused the key; check DELEGATE_API_KEY", whole_provider=True)
    if status in (401, 402) or "Missing credentials" in complaint:
        return Unavailable(f"{message} (check the key and its balance)", cooldown=300, whole_provider=True)
    if status == 429:
        return Unavailable(message, cooldown=min(_retry_after(response), 86400))
    unknown_model = status == 404 or re.search("Invalid model name|no healthy deployments", complaint)
    return Unavailable(message, cooldown=30 if status >= 500 or unknown_model else 0)


def _retry_after(response: Response) -> float:
    value = response.headers.get("retry-after") or response.headers.get("llm_provider-retry-after") or ""
    if re.fullmatch(r"\d+(\.\d+)?", value.strip()):
        return float(value)
    moment = email.utils.parsedate_tz(value)
    return email.utils.mktime_tz(moment) - time.time() if moment else 60
