"""The git commands and options that a worker may use. Whatever is not listed here is refused."""

import re
import shlex
from dataclasses import dataclass, field

from offhand.core.errors import DelegateError

_DIFF = (
    *("-p", "--patch", "-s", "--no-patch", "--stat", "--shortstat", "--numstat", "--summary", "--name-only"),
    *("--name-status", "-w", "-b", "--ignore-all-space", "-M", "--find-renames", "--no-renames", "--no-color"),
    *("-U", "--unified", "--diff-filter"),
)
_LOG = (
    *("-n", "--max-count", "--skip", "--since", "--after", "--until", "--before", "--author", "--grep", "-i"),
    *("--oneline", "--format", "--pretty", "--date", "--decorate", "--abbrev-commit"),
    *("--all", "--follow", "--reverse", "--merges", "--no-merges", "--first-parent"),
)
ALLOWED = {
    "log": (*_LOG, *_DIFF),
    "show": (*_LOG, *_DIFF),
    "diff": (*_DIFF, "--cached", "--staged", "--merge-base"),
    "blame": ("-L", "-w", "-M", "-e", "--date"),
    "status": ("-s", "--short", "-b", "--branch", "-sb", "--porcelain"),
}
_ANY_TEXT = r".+"
_VALUES = {  # What the options that take a value may have.
    **dict.fromkeys(("-n", "--max-count", "--skip", "-U", "--unified"), r"\d+"),
    **dict.fromkeys(("--since", "--after", "--until", "--before", "--author", "--grep"), _ANY_TEXT),
    **dict.fromkeys(("--format", "--pretty"), r"oneline|short|medium|full|fuller|(?!.*%\W?G).*%.*"),  # %G runs gpg.
    "--date": r"short|iso|iso-strict|relative|local|default",
    "--diff-filter": r"[A-Za-z]+",
    "-L": r"\d+(,\+?\d*)?",  # Its other form, a pattern, would let a masked value be guessed.
}


@dataclass
class GitRequest:
    command: str
    options: list[str] = field(default_factory=list)  # Each is one word, with its value.
    words: list[str] = field(default_factory=list)  # Commits or paths, before any `--`.
    paths: list[str] = field(default_factory=list)


def parse(arguments: str) -> GitRequest:
    try:
        words = shlex.split(arguments)
    except ValueError as error:
        raise DelegateError(f"The arguments cannot be read: {error}.") from None
    while words[:1] in (["git"], ["--no-pager"]):
        words.pop(0)
    if not words or words[0] not in ALLOWED:
        raise DelegateError(f"Start with one of: {', '.join(ALLOWED)}.")
    request = GitRequest(words.pop(0))
    while words:
        word = words.pop(0)
        if word == "--":
            request.paths = words
            break
        if word.startswith("-"):
            request.options.append(_option(request.command, word, words))
        else:
            request.words.append(word)
    return request


def _option(command: str, word: str, following: list[str]) -> str:
    """The option as one word. Its value is taken from `following` if it stands apart."""
    if re.fullmatch(r"-\d+", word):
        word = f"-n{word[1:]}"
    name, _, value = word.partition("=")
    if word[:2] in _VALUES:
        name = word[:2]
        value = word[2:]
    if name not in ALLOWED[command]:
        raise DelegateError(f"{name} is not allowed. `{command}` takes: {' '.join(ALLOWED[command])}")
    if name not in _VALUES:
        return name
    if not value and following:
        value = following.pop(0)
    if not re.fullmatch(_VALUES[name], value, re.DOTALL):
        raise DelegateError(f"{name} does not take that value here.")
    return f"{name}={value}" if name.startswith("--") else f"{name}{value}"
