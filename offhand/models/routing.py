"""The router: which alias should lead, judged from the task's words, the files' types and their size."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from offhand.core.request import Request
from offhand.models import vocabulary as words
from offhand.models.lanes import Lane

LONG_INPUT = 400_000  # In characters.

LONG = Lane("kimi", "long input", by_price=True)
CODE = Lane("deepseek", "code")
REASONING = Lane("mimo", "reasoning")
CHINESE = Lane("qwen", "Chinese")
CHORE = Lane("flash", "chore")


@dataclass(frozen=True)
class Task:
    """The parts of a task that the rules look at. Each is short, so no input can make a pattern slow."""

    as_typed: str  # Its start. The other texts are in lower case.
    text: str  # All of it, or both ends of a long one.
    opening: str  # The instruction, up to the colon or blank line that starts the material.
    closing: str  # The last sentence, where a question often stands.
    has_material: bool
    files: Sequence[str]
    size: int


def lane_for(request: Request, files: Sequence[str] = (), size: int = 0) -> Lane:
    """The model that the caller named, or else the router's choice."""
    if request.model not in ("", "auto"):
        return Lane(request.model, "as asked", alone=True)
    return route(request.task, files, size)


def route(text: str, files: Sequence[str] = (), size: int = 0) -> Lane:
    rules = [  # The first that holds wins.
        (is_long, LONG),
        (works_on_wording, CHORE),
        (names_code, CODE),
        (orders_a_chore, CHORE),
        (orders_chinese_writing, CHINESE),
        (points_at_a_text, CHORE),
        (sounds_technical, CODE),
        (needs_reasoning, REASONING),
    ]
    task = _read(text, files, size)
    lane = next((lane for holds, lane in rules if holds(task)), CHORE)
    if lane is CHORE and is_chinese(task):
        return CHINESE
    return lane


def is_long(task: Task) -> bool:
    return task.size > LONG_INPUT


def works_on_wording(task: Task) -> bool:
    """The summary of an article on Python is not code, but a function that classifies is."""
    wording = re.search(words.WORDING, task.opening)
    if not wording:
        return False
    code_comes_first = _has(words.CODE, task.opening[: wording.start()])
    return not code_comes_first and not _has(words.SYNTAX, task.opening)


def names_code(task: Task) -> bool:
    source_files = any(name.lower().endswith(words.SOURCE_SUFFIXES) for name in task.files)
    return source_files or _has(words.CODE, task.opening) or _has(words.SYNTAX, task.text)


def orders_a_chore(task: Task) -> bool:
    return _has(words.CHORE, task.opening) or _has(words.WORDING, task.closing)


def orders_chinese_writing(task: Task) -> bool:
    return _has(words.CHINESE_WRITING, task.opening) and not is_word_problem(task)


def points_at_a_text(task: Task) -> bool:
    return _has(words.MATERIAL, f"{task.opening}\n{task.closing}") and not _has(words.REASONING, task.opening)


def sounds_technical(task: Task) -> bool:
    """For a request that names no language at its start."""
    if _has(words.CODE, task.closing):
        return True
    if task.files or is_chinese(task) or is_word_problem(task):
        return False
    return _has(words.SYSTEM, task.opening) or _has(words.NAMED_TOOL, task.as_typed)


def needs_reasoning(task: Task) -> bool:
    return is_word_problem(task) or is_puzzle(task) or _has(words.REASONING, task.text)


def is_word_problem(task: Task) -> bool:
    return _has_figures(task) and _has(words.QUANTITY, task.closing)


def is_puzzle(task: Task) -> bool:
    """It sets a scene and then asks, or gives figures and leaves a sentence to finish."""
    if task.has_material or is_chinese(task):
        return False
    left_open = _has_figures(task) and _has(words.OPEN_ENDING, task.closing)
    return left_open or _has(words.SCENE_THEN_QUESTION, task.text)


def is_chinese(task: Task) -> bool:
    """Japanese shares these characters, but never goes far without kana."""
    characters = re.findall(words.HAN, task.opening)
    return len(characters) > len(task.opening) / 5 and not _has(words.KANA, task.text[:300])


def _read(text: str, files: Sequence[str], size: int) -> Task:
    ends = text if len(text) < 900 else f"{text[:600]}\n{text[-300:]}"
    ends = ends.strip().lower()
    opening, *material = re.split(words.START_OF_MATERIAL, ends[:300], maxsplit=1)
    closing = re.split(words.END_OF_SENTENCE, ends[-200:])[-1]
    return Task(text[:200].strip(), ends, opening, closing, bool(material), files, len(text) + size)


def _has_figures(task: Task) -> bool:
    return len(re.findall(words.NUMBER, task.text)) > 1


def _has(pattern: str, text: str) -> bool:
    return re.search(pattern, text) is not None
