"""Say what an agent's shell command is for. It goes by programs' names, and nothing is permitted because of it.

Hooks import this, so it loads only what `json` loads anyway.
"""

import re
from enum import IntEnum


class Purpose(IntEnum):
    """A line of several commands has the highest purpose among them."""

    NONE = 0  # cd, echo
    SEARCH = 1
    READ = 2
    HISTORY = 3  # git log, git diff
    OTHER = 4
    EDIT = 5
    CHECK = 6  # Tests, a build or a linter.
    OFFHAND = 7

    @property
    def only_looks(self) -> bool:
        return Purpose.SEARCH <= self <= Purpose.HISTORY


_COMMANDS = {
    Purpose.NONE: "cd|pushd|popd|pwd|echo|printf|export|set|source|true|test|for|done|fi",
    Purpose.SEARCH: "e?grep|rg|ag|find|fd|ls|tree|wc|which|git (?:grep|ls-files|ls-tree)",
    Purpose.READ: "cat|head|tail|nl|sed|awk|jq|bat|less|diff|stat|file|Get-Content",
    Purpose.HISTORY: "git (?:log|diff|show|status|blame|rev-parse|rev-list|merge-base|shortlog|branch --show-current)",
    Purpose.CHECK: (
        "pytest|unittest|tox|nox|ruff|mypy|pyright|flake8|jest|vitest|mocha|playwright test|tsc|eslint|biome|rspec"
        "|rubocop|phpunit|golangci-lint|make|ninja|ctest|mvnw?|gradlew?|node --test|(?:test|check)s?\\.sh"
        "|(?:go|cargo|dotnet|swift|mix|deno|rake|just|mise|npm|pnpm|yarn|bun|turbo)(?: \\S+){0,4}?"
        " (?:test|nextest|build|lint|vet|clippy|check|typecheck)(?:[:-]\\S*)?"
    ),
    Purpose.OFFHAND: "offhand (?:delegate|research|implement|run|verify)",
}
_WRAPPER = (
    r"\w+=\S*|do|then|else|if|time|env|sudo|nice|corepack|timeout \S+|npx|bunx|uvx|python[\d.]* -m|bash|sh"
    r"|(?:uv|poetry|pipenv|pdm|hatch) run|(?:pnpm|bundle) exec"
)
_FOLDER = r"(?:\S*/)?"
_NAMED = "|".join(f"(?P<{purpose.name}>{names})" for purpose, names in _COMMANDS.items())
_COMMAND = re.compile(rf"[\s({{]*(?:{_FOLDER}(?:{_WRAPPER}) +)*{_FOLDER}(?:{_NAMED})(?![^\s)])")
_QUOTED = re.compile(r"""'[^']*'|"[^"\\]*(?:\\.[^"\\]*)*"|\\\n""", re.DOTALL)
_SEPARATOR = re.compile(r"&&|\|\||[;\n]")
_GIT_OPTIONS = re.compile(r"git(?: -[Cc] \S+| --no-pager)+")
_WRITES = re.compile(r"sed (?:-\w+ )*-i|perl -\w*i|apply_patch|(?:cat|echo|printf) [^|>]*(?<!\d)>>? *(?!/dev/)[^\s&>]")
_LONGEST = 2000  # Characters. The rest of a longer line is data, such as a commit message.


def purpose_of(line: str) -> Purpose:
    commands, here_document, rest = line[:_LONGEST].partition("<<")
    if here_document:
        commands += rest.partition("\n")[0]
    commands = _GIT_OPTIONS.sub("git", _QUOTED.sub("_", commands))
    return max(map(_purpose, _SEPARATOR.split(commands)))


def _purpose(pipeline: str) -> Purpose:
    """Return the purpose of a pipeline's first command, since the others only filter."""
    pipeline = pipeline.strip()
    if not pipeline or pipeline.startswith("#"):
        return Purpose.NONE
    if _WRITES.match(pipeline):
        return Purpose.EDIT
    found = _COMMAND.match(pipeline)
    return Purpose[str(found.lastgroup)] if found else Purpose.OTHER
