"""Keep a model's reasoning out of its answer, and in the form that its provider takes back."""

import re
from typing import Any

from offhand.core.fences import ends_in_a_code_block
from offhand.core.loose_json import dig

_TAGS = "think|thinking|thought|reasoning|seed:think|mm:think"
_OPEN = re.compile(rf"\s*(?:<({_TAGS})>|◁think▷|\[THINK\]|(?:<\|start\|>assistant)?<\|channel\|>analysis)", re.I)
_CLOSE = re.compile(rf"</(?:{_TAGS})>|◁/think▷|\[/THINK\]|<\|channel\|>final<\|message\|>", re.I)


def answer_text(content: Any, prompt: str) -> str:
    """Return the answer in a message's content, which is a string or a list of parts."""
    if isinstance(content, list):
        texts = [part for part in content if dig(part, "type") in (None, "text", "output_text")]
        content = "".join(str(dig(part, "text") or "") for part in texts if not dig(part, "thought"))
    if not isinstance(content, str):
        return ""
    text = content.encode(errors="replace").decode()  # A lone surrogate would kill the protocol's writer.
    start = _end_of_reasoning(text, prompt)
    if start == 0:
        return text
    return text[start:].lstrip("\r\n").removesuffix("<|return|>")


def restore_reasoning_fields(message: dict[str, Any]) -> None:
    """Put the reasoning back in the fields that the provider sent it in, from which LiteLLM has moved it."""
    moved = message.pop("provider_specific_fields", None) or {}
    if "reasoning" in moved:
        message.pop("reasoning_content", None)  # It is LiteLLM's copy, which Cerebras refuses.
    for name in moved.keys() & {"reasoning", "reasoning_details"}:
        message[name] = moved.pop(name)
    if any(moved.values()):
        message["provider_specific_fields"] = moved


def _end_of_reasoning(text: str, prompt: str) -> int:
    end = 0
    while opened := _OPEN.match(text, end):
        closing_tag = re.compile(f"</{opened[1]}>", re.I) if opened[1] else _CLOSE
        closed = closing_tag.search(text, opened.end())
        if not closed:
            return len(text)
        end = closed.end()
    if end:
        return end
    # A chat template may open the block itself, so that only the closing tag comes back.
    closed = _CLOSE.search(text)
    if closed and closed[0] not in prompt and not _is_quoted(closed[0], text[: closed.start()]):
        return closed.end()
    return 0


def _is_quoted(tag: str, before: str) -> bool:
    """Return whether a closing tag is part of the answer, judged by the text before it."""
    is_paired = tag.replace("/", "") in before
    is_in_block = ends_in_a_code_block(before) or before.count('"""') % 2 == 1
    line = before.rpartition("\n")[2].lstrip()
    is_in_string = line.endswith("'") or any(line.count(quote) % 2 for quote in '"`')
    return is_paired or is_in_block or is_in_string or line.startswith(("#", "//"))
