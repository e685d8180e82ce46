"""Take a model's reasoning out of its answer, in whatever shape the server left it."""

import re
from typing import Any

_TAGS = "think|thinking|thought|reasoning|seed:think"
_OPEN = re.compile(rf"\s*(?:<({_TAGS})>|◁think▷|\[THINK\]|(?:<\|start\|>assistant)?<\|channel\|>analysis)", re.I)
_CLOSE = re.compile(rf"</(?:{_TAGS})>|◁/think▷|\[/THINK\]|<\|channel\|>final<\|message\|>", re.I)
_OPEN_SINGLE_QUOTE = re.compile(r"(?<!\w)[rbf]?'[^']*$")  # One inside a word is an apostrophe.


def answer_text(content: Any, prompt: str = "") -> str:
    """The answer in a message's content, which is a string or a list of parts."""
    if isinstance(content, list):
        content = "".join(map(_said_aloud, content))
    if not isinstance(content, str):
        return ""
    text = content.encode(errors="replace").decode()  # A lone surrogate would kill the protocol's writer.
    start = _end_of_reasoning(text, prompt)
    if start == 0:
        return text
    return text[start:].lstrip("\r\n").removesuffix("<|return|>")


def _said_aloud(part: Any) -> str:
    if isinstance(part, str):
        return part
    if not isinstance(part, dict) or part.get("thought"):
        return ""
    if part.get("type", "text") not in ("text", "output_text"):
        return ""
    return str(part.get("text") or "")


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
    if closed and closed[0] not in prompt and not _is_quoted(text, closed):
        return closed.end()
    return 0


def _is_quoted(text: str, tag: re.Match[str]) -> bool:
    """Is this closing tag part of the answer: in a string or code, or paired with an opening tag?"""
    before = text[: tag.start()]
    left = before.rpartition("\n")[2]
    right = text[tag.end() :].partition("\n")[0]
    paired = tag[0].replace("/", "") in before
    in_block = any(before.count(fence) % 2 for fence in ("```", '"""', "'''"))
    in_quotes = any(left.count(quote) % 2 and quote in right for quote in '"`')
    in_single_quotes = bool(_OPEN_SINGLE_QUOTE.search(left[-200:])) and "'" in right
    in_comment = left.lstrip().startswith(("#", "//"))
    return paired or in_block or in_quotes or in_single_quotes or in_comment
