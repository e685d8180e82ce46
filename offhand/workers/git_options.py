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
    "log": (*_LOG, *_DIFF, "-S", "-L"),
    "show": (*_LOG, *_DIFF),
    "diff": (*_DIFF, "--cached", "--staged", "--merge-base"),
    "blame": ("-L", "-w", "-M", "-e", "--date"),
    "status": ("-s", "--short", "-b", "--branch", "-sb", "--porcelain"),
}
_WITH_A_VALUE = (
    *("-n", "--max-count", "--skip", "-U", "--unified", "--since", "--after", "--until", "--before", "--author"),
    *("--grep", "--format", "--pretty", "--date", "--diff-filter", "-L", "-S"),
)
_SAFE_FORMAT = r"oneline|short|medium|full|fuller|(?!.*%\W?G).*%.*"  # %G runs gpg.
_SAFE_VALUES = {  # git itself judges the values of the other options.
    "--format": _SAFE_FORMAT,
    "--pretty": _SAFE_FORMAT,
    "-L": r"\d+(,\+?\d*)?(:.+)?",  # Its other forms are patterns, which would let a masked value be guessed.
}


@dataclass
class GitRequest:
    command: str
    options: list[str] = field(default_factory=list)  # Each is one word, with its value.
    words: list[str] = field(default_factory=list)  # Commits or paths, before any `--`.
    paths: list[str] = field(default_factory=list)

    def value_of(self, short_option: str) -> str:
        """Return the value that an option such as -S was last given, or nothing."""
        return {option[:2]: option[2:] for option in self.options}.get(short_option, "")

    @property
    def choice_of_commits(self) -> list[str]:
        """The options, less those that say how to show a patch."""
        return [option for option in self.options if not option.startswith(_DIFF)]


def words_of(arguments: str) -> list[str]:
    """Split a worker's git command into words, from the subcommand on."""
    try:
        words = shlex.split(arguments)
    except ValueError as error:
        raise DelegateError(f"The arguments cannot be read: {error}.") from None
    while words[:1] in (["git"], ["--no-pager"]):
        words.pop(0)
    return words


def parse(arguments: str) -> GitRequest:
    """Split a worker's git command into its parts, and raise at any that is not allowed."""
    words = words_of(arguments)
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
    """Return the option as one word, or raise. Its value is taken from `following` if it stands apart."""
    if word[1:].isdigit():
        word = f"-n{word[1:]}"
    name, _, value = word.partition("=")
    if word[:2] in _WITH_A_VALUE:
        name = word[:2]
        value = word[2:]
    if name not in ALLOWED[command]:
        raise DelegateError(f"{name} is not allowed. `{command}` takes: {' '.join(ALLOWED[command])}")
    if name not in _WITH_A_VALUE:
        return name
    if not value and following:
        value = following.pop(0)
    if not re.fullmatch(_SAFE_VALUES.get(name, ".+"), value, re.DOTALL):
        advice = " Give line numbers, as in `log -L 10,20:FILE` or `blame -L 10,20 FILE`." if name == "-L" else ""
        raise DelegateError(f"{name} does not take that value here.{advice}")
    return f"{name}={value}" if name.startswith("--") else f"{name}{value}"
