"""Take a model's reasoning out of its answer, in whatever shape the server left it."""

import re
from typing import Any

_TAGS = "think|thinking|thought|reasoning|seed:think"
_OPEN = re.compile(rf"\s*(?:<({_TAGS})>|◁think▷|\[THINK\]|(?:<\|start\|>assistant)?<\|channel\|>analysis)", re.I)
_CLOSE = re.compile(rf"</(?:{_TAGS})>|◁/think▷|\[/THINK\]|<\|channel\|>final<\|message\|>", re.I)


def answer_text(content: Any, prompt: str = "") -> str:
    """The answer in a message's content, which is a string or a list of parts."""
    if isinstance(content, list):
        parts = [{"text": part} if isinstance(part, str) else part for part in content]
        said = [part for part in parts if isinstance(part, dict) and not part.get("thought")]
        content = "".join(str(p.get("text") or "") for p in said if p.get("type", "text") in ("text", "output_text"))
    if not isinstance(content, str):
        return ""
    text = content.encode(errors="replace").decode()  # A lone surrogate would kill the protocol's writer.
    start = 0
    while opened := _OPEN.match(text, start):
        closed = (re.compile(f"</{opened[1]}>", re.I) if opened[1] else _CLOSE).search(text, opened.end())
        if not closed:
            return ""
        start = closed.end()
    # A chat template may open the block itself, so that only the closing tag comes back.
    if not start and (closed := _CLOSE.search(text)) and closed[0] not in prompt and not _quoted(text, closed):
        start = closed.end()
    return text[start:].lstrip("\r\n").removesuffix("<|return|>") if start else text


def _quoted(text: str, tag: re.Match[str]) -> bool:
    """Is this closing tag part of the answer: in a string or code, or paired with an opening tag?"""
    before = text[: tag.start()]
    left, right = before.rpartition("\n")[2], text[tag.end() :].partition("\n")[0]
    return (
        tag[0].replace("/", "") in before
        or any(before.count(fence) % 2 for fence in ("```", '"""', "'''"))
        or any(left.count(quote) % 2 and quote in right for quote in '"`')
        or bool(re.search(r"(?<!\w)[rbf]?'[^']*$", left[-200:]) and "'" in right)
        or left.lstrip().startswith(("#", "//"))
    )
