"""Keep a prompt within a model's context window, and notice when a server has cut it all the same."""

import re
import string

from offhand.core.call import Tokens, tokens
from offhand.models.model import Model
from offhand.models.refusals import Overflow

MARGIN = 1.25  # On the estimate, where the server counts for itself and refuses what is too long.
SAFE_MARGIN = 1.5  # Where it would cut the prompt and answer anyway.
SMALLEST_ROOM = 256
TEMPLATE_TOKENS = 64  # A chat template adds tags, and often a system prompt.
KEPT_TOKENS = 32  # When Ollama halves a prompt, it also keeps a few tokens of the start.


class ContextWindow:
    """It keeps a server's count of a model's last prompt, so that only a conversation's new turn is estimated."""

    def __init__(self) -> None:
        self._last_prompt = ""
        self._last_count = 0

    def admit(self, model: Model, prompt: str) -> int:
        """Return the prompt's tokens, erring high. Raise Overflow if the server might cut it without a word."""
        if not _cuts_input(model):
            return int(tokens(prompt) * MARGIN) + TEMPLATE_TOKENS
        counted, new_text = self._split(prompt)
        estimate = counted + _at_most(new_text) + TEMPLATE_TOKENS
        if estimate + SMALLEST_ROOM > model.window:
            raise overflow(model, f"about {estimate:,} tokens do not fit its window of {model.window:,}")
        return estimate

    def require_whole(self, model: Model, prompt: str, used: Tokens) -> None:
        """Raise Overflow if the server's count shows that it read only a part of the prompt."""
        if used.input >= 500 and self._was_cut(model, prompt, used):
            raise overflow(
                model, f"the server read only {used.input} tokens of {len(prompt)} characters, so it cut the input"
            )
        self._last_prompt = prompt
        self._last_count = used.input

    def _was_cut(self, model: Model, prompt: str, used: Tokens) -> bool:
        read = used.input
        if _cuts_input(model):
            counted, new_text = self._split(prompt)
            lost_old_turns = bool(counted) and read < counted + tokens(new_text) // 4
            was_halved = 0 <= read - model.window // 2 <= KEPT_TOKENS and _at_most(prompt) > 1.2 * read
            return lost_old_turns or was_halved or read + used.output >= model.window
        # A gateway may hide such a server. Windows are powers of two, so a low count that lands on one is no accident.
        power_of_two = 1 << ((read + 2).bit_length() - 1)
        if read > 2000 and read - power_of_two <= KEPT_TOKENS and _at_most(prompt) > 2.5 * read:
            return True
        # No tokenizer packs ten characters into a token, once runs of spaces and rules are taken out.
        return len(prompt) > 10 * read and len(re.sub(r"(\W)\1+", r"\1", prompt)) > 10 * read

    def _split(self, prompt: str) -> tuple[int, str]:
        """Return the tokens of the prompt's start that the server has counted, and the rest of its text."""
        if self._last_count and prompt != self._last_prompt and prompt.startswith(self._last_prompt):
            return self._last_count, prompt.removeprefix(self._last_prompt)
        return 0, prompt


def overflow(model: Model, cause: str) -> Overflow:
    return Overflow(cause + advice(model), model.window)


def advice(model: Model) -> str:
    """Return a further sentence on how to widen the model's window."""
    if model.served:
        return f". To widen the window, raise {model.served.product.wider_window} in {model.served.product.name}"
    return ". Raise its context length (Ollama: num_ctx or OLLAMA_CONTEXT_LENGTH; llama.cpp: --ctx-size)"


def _cuts_input(model: Model) -> bool:
    return bool(model.window and model.served and model.served.product.cuts_input)


def _at_most(text: str) -> int:
    """Return the estimate with its safe margin, and a token for each digit, as small vocabularies spend."""
    return int(tokens(text) * SAFE_MARGIN) + sum(map(text.count, string.digits))
