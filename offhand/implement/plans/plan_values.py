"""Read the commands and the paths out of a plan's lines."""

import itertools
import re

from offhand.core.fences import fences_in
from offhand.implement.plans.plan_text import BULLET, Malformed, PlanLine

_CODE_SPAN = re.compile(r"(`+)(?P<code>.+?)\1")
_FILLER = re.compile(
    r"\b(run|and|then|both|all|must|should|pass(es)?|succeeds?|exits?|with|code|0|zero|is|are|green|clean)\b|\W", re.I
)
_STARTS_WITH_COMMAND = re.compile(r"(run:? )?`[\w./-]+ [^=<>]", re.I)  # `make test`, but not `total()` or `x = 3`.
_NEEDS_BRACKETS = re.compile(r"[\n;|&#]|^cd ")
_REMARK = re.compile(r"\s\([^()]*\)|\s[-–—]\s.*")
_LINK = re.compile(r"\[([^\]]+)\]\([^)]*\)")
_QUOTED_OR_WORD = re.compile(r"[`\"“']([^`\"”']+)[`\"”']|((?:[^\s,;，{]|\{[^}]*\})+)")


def read_check(lines: list[PlanLine]) -> str:
    """Return the lines under `done-when:` as one command, or raise Malformed."""
    check = all_of(read_commands(lines, labelled=True))
    if not check:
        raise Malformed(lines[0].number, "`done-when:` needs a command in backticks")
    return check


def read_commands(lines: list[PlanLine], labelled: bool = False) -> list[str]:
    """Return the commands in code blocks and backticks. `labelled` says that the writer promised one here."""
    commands = []
    for fenced, group in itertools.groupby(lines, key=lambda line: line.fenced):
        if fenced:
            commands.append(_script(list(group)))
        else:
            commands += [command for line in group for command in _inline_commands(line, labelled)]
    return commands


def all_of(commands: list[str]) -> str:
    """Join commands into one that passes only if each does."""
    commands = [command for command in commands if command]
    if len(commands) > 1:
        commands = [f"({command}\n)" if _NEEDS_BRACKETS.search(command) else command for command in commands]
    return " && ".join(commands)


def read_paths(lines: list[PlanLine]) -> list[str]:
    """Return the paths under `files:`, without their markup and remarks."""
    paths = []
    for line in lines:
        text = _REMARK.sub("", _without_bullet(line))
        text = _LINK.sub(r"\1", text)
        for quoted, word in _QUOTED_OR_WORD.findall(text):
            path = quoted or word.rstrip(".:")
            paths.append(path.replace("\\", "/"))
    return [path for path in paths if path not in ("", "and", "&")]


def _script(lines: list[PlanLine]) -> str:
    """Return a code block as a script that stops at its first failure."""
    texts = [line.text.strip() for line in lines]
    script = [text.removeprefix("$ ") for text in texts if not fences_in([text])]
    if len(script) > 1:
        script.insert(0, "set -e")
    return "\n".join(script)


def _inline_commands(line: PlanLine, labelled: bool) -> list[str]:
    """Return those code spans of a line that are commands, and not names in a sentence."""
    text = _without_bullet(line)
    spans = [span["code"].strip() for span in _CODE_SPAN.finditer(text)]
    prose = _FILLER.sub("", _CODE_SPAN.sub("", text))
    if not prose:
        return spans
    if labelled and len(spans) > 1:
        raise Malformed(line.number, "it is unclear which of these is the command; put only commands in backticks")
    if labelled or _STARTS_WITH_COMMAND.match(text):
        return spans[:1]
    return []


def _without_bullet(line: PlanLine) -> str:
    return re.sub(f"^{BULLET}", "", line.text)
