"""Keep a request within a model's window, and notice when a server has cut it all the same."""

import json
import re
from collections.abc import Sequence
from typing import Any

from offhand.core.call import Tokens, tokens
from offhand.models.model import Model
from offhand.models.refusals import Overflow

SMALLEST_ROOM = 256
TEMPLATE_TOKENS = 64  # A chat template adds tags, and often a system prompt.
KEPT_TOKENS = 32  # When Ollama halves a prompt, it also keeps a few tokens of the start.
# About what a small vocabulary makes one token of: a short word, a digit, a sign, a character of another script.
_PIECE = re.compile(r" ?[A-Z]?[a-z]{1,6}| ?[A-Z]{1,2}| ?[\u0370-\u06ff]{1,2}|\s{1,4}|([-=*#_.])\1{0,3}|.")

_last_read: dict[str, tuple[str, int]] = {}  # By model: its last prompt, and the tokens that it counted in that.


def text_of(messages: Sequence[dict[str, Any]], tools: Any = None) -> str:
    """All that takes room in the window. A conversation's next turn starts with the same text."""
    parts = [json.dumps(tools)] if tools else []
    for message in messages:
        parts.append(str(message.get("content") or ""))
        if message.get("tool_calls"):
            parts.append(json.dumps(message["tool_calls"], ensure_ascii=False))
    return "\n".join(parts)


def estimate(model: Model, prompt: str) -> int:
    """The prompt's tokens, erring high. Counted with care only where an error would go unnoticed."""
    if not _cuts_input(model):
        return tokens(prompt) * 5 // 4 + TEMPLATE_TOKENS
    earlier, counted = _continued(model, prompt)
    return counted + _pieces(prompt[len(earlier) :]) + TEMPLATE_TOKENS


def require_fit(model: Model, prompt_tokens: int) -> None:
    """Other servers refuse for themselves, and count better."""
    if _cuts_input(model) and prompt_tokens + SMALLEST_ROOM > model.window:
        raise Overflow(f"about {prompt_tokens:,} tokens do not fit its window of {model.window:,}{advice(model)}")


def rooms(model: Model, prompt_tokens: int, room: int) -> list[int]:
    """Tokens to allow the answer: the guess, then four times as much, as far as the model allows."""
    most = room * 4
    if model.max_output:
        most = min(most, model.max_output)
    if model.window:
        most = min(most, max(model.window - prompt_tokens, SMALLEST_ROOM))
    return [room, most] if most > room else [most]


def require_whole_input(model: Model, prompt: str, used: Tokens) -> None:
    if _was_cut(model, prompt, used):
        raise Overflow(
            f"the server read only {used.input} tokens of {len(prompt)} characters, so it cut the input{advice(model)}"
        )
    if _cuts_input(model):
        _last_read[model.real] = prompt, used.input


def advice(model: Model) -> str:
    if model.served:
        return f". To widen the window, raise {model.served.product.wider_window} in {model.served.product.name}"
    return ". Raise its context length (Ollama: num_ctx or OLLAMA_CONTEXT_LENGTH; llama.cpp: --ctx-size)"


def _was_cut(model: Model, prompt: str, used: Tokens) -> bool:
    read = used.input
    if read < 500:
        return False
    if _cuts_input(model):
        earlier, counted = _continued(model, prompt)
        lost_old_turns = bool(earlier) and read < counted + _pieces(prompt[len(earlier) :]) // 4
        was_halved = 0 <= read - model.window // 2 <= KEPT_TOKENS and _pieces(prompt) > 1.2 * read
        if lost_old_turns or was_halved or read + used.output >= model.window:
            return True
    if len(prompt) < 3 * read:
        return False
    # Windows are powers of two, and a count that lands on one, far below the text's size, is no accident.
    power_of_two = 1 << ((read + 2).bit_length() - 1)
    if read > 2000 and read - power_of_two <= KEPT_TOKENS and _pieces(prompt[: 20 * read]) > 1.8 * read:
        return True
    # No tokenizer packs ten characters into a token, once runs of spaces and rules are taken out.
    return len(prompt) > 10 * read and len(re.sub(r"(\W)\1+", r"\1", prompt)) > 10 * read


def _cuts_input(model: Model) -> bool:
    return bool(model.window and model.served and model.served.product.cuts_input)


def _continued(model: Model, prompt: str) -> tuple[str, int]:
    """The earlier prompt that this one goes on from, if there is one, with its true count."""
    earlier, counted = _last_read.get(model.real, ("", 0))
    if len(prompt) > len(earlier) and prompt.startswith(earlier):
        return earlier, counted
    return "", 0


def _pieces(text: str) -> int:
    return _PIECE.subn("", text)[1]
