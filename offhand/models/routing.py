"""The router: which alias should lead, judged from the task's words, the files' types and their size."""

import re
from collections.abc import Sequence

from offhand.core.request import Request
from offhand.models import vocabulary as words
from offhand.models.lanes import Lane

LONG_INPUT = 400_000  # In characters.

LONG = Lane("kimi", "long input", by_price=True)
CODE = Lane("deepseek", "code")
REASONING = Lane("mimo", "reasoning")
CHINESE = Lane("qwen", "Chinese")
CHORE = Lane("flash", "chore")


def lane_for(request: Request, files: Sequence[str] = (), size: int = 0) -> Lane:
    """Return the lane of the model that the caller named, or else the router's choice."""
    if request.model not in ("", "auto"):
        return Lane(request.model, "as asked", alone=True)
    return route(request.task, files, size)


def route(task: str, files: Sequence[str] = (), size: int = 0) -> Lane:
    """Return the lane for a task on these files, which hold `size` characters."""
    if len(task) + size > LONG_INPUT:
        return LONG
    # The patterns see only the ends of a long task, so that no input can make one slow.
    text = task if len(task) < 900 else f"{task[:600]}\n{task[-300:]}"
    text = text.strip().lower()
    opening, *material = re.split(words.START_OF_MATERIAL, text[:300], maxsplit=1)  # The instruction.
    closing = re.split(words.END_OF_SENTENCE, text[-200:])[-1]  # The last sentence, where a question often stands.
    # Japanese shares these characters, but never goes far without kana.
    han_count = len(re.findall(words.HAN, opening))
    is_chinese = han_count > len(opening) / 5 and not _has(words.KANA, text[:300])
    chore = CHINESE if is_chinese else CHORE

    if _works_on_wording(opening):
        return chore
    has_source_file = any(name.lower().endswith(words.SOURCE_SUFFIXES) for name in files)
    if has_source_file or _has(words.CODE, opening) or _has(words.SYNTAX, text):
        return CODE
    if _has(words.CHORE, opening) or _has(words.WORDING, closing):
        return chore
    has_figures = len(re.findall(words.NUMBER, text)) > 1
    is_word_problem = has_figures and _has(words.QUANTITY, closing)
    if _has(words.CHINESE_WRITING, opening) and not is_word_problem:
        return CHINESE
    if _has(words.MATERIAL, f"{opening}\n{closing}") and not _has(words.REASONING, opening):
        return chore
    if _has(words.CODE, closing):
        return CODE
    if is_word_problem:
        return REASONING
    if not files and not is_chinese and _has(words.SYSTEM, opening):
        return CODE
    is_puzzle = _has(words.SCENE_THEN_QUESTION, text) or (has_figures and _has(words.OPEN_ENDING, closing))
    if _has(words.REASONING, text) or (is_puzzle and not material and not is_chinese):
        return REASONING
    return chore


def _works_on_wording(opening: str) -> bool:
    """Return whether the instruction is about words, as a summary of an article on Python is, and not about code."""
    wording = re.search(words.WORDING, opening)
    if not wording:
        return False
    code_comes_first = _has(words.CODE, opening[: wording.start()])  # As in "a function that classifies".
    return not code_comes_first and not _has(words.SYNTAX, opening)


def _has(pattern: str, text: str) -> bool:
    return re.search(pattern, text) is not None
