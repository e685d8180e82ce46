"""Make a piped check exit as the command that it runs does, whatever trims that command's output.

`pytest | tail` exits as `tail` does. The shell's `pipefail` alone would overshoot: it fails a good run when `head`
hangs up early or `grep FAILED` finds nothing. So a filter that only trims what is shown is taken out, and any other is
made to read to the end and to succeed.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from ast_grep_py import SgNode, SgRoot

_SEARCHES = {"grep", "egrep", "fgrep", "rg"}
_TRIMMERS = {"head", "tail", "cat", "less", "more", "cut", "sort", "uniq", "wc", "tr", "nl", "column"}
_FILTERS = _SEARCHES | _TRIMMERS | {"tee", "sed", "awk", "yes"}
_CHECKER = re.compile(
    r"test|spec\b|check|lint|verif|\b(tox|nox|jest|mocha|ava|tap|mypy|pyright|ruff|flake8|tsc|vet|clippy|build)\b"
)
_BAD_NEWS = re.compile(r"fail|error|warn|panic|not ok", re.IGNORECASE)
_QUIET = re.compile(r"\s(-[a-zA-Z]*q[a-zA-Z]*|--quiet|--silent)(?=\s|$)")
_SENT_ELSEWHERE = re.compile(r"(2>&1|[\s;)}])*([1&]?>|\|(?!\|))")
_WRAPPERS = ("pipeline", "list", "redirected_statement", "negated_command")


@dataclass(frozen=True)
class _Stage:
    node: SgNode
    negated: bool = False

    @property
    def program(self) -> str:
        name = self.node.field("name")
        return PurePosixPath(name.text()).name if name else ""


def with_true_status(check: str) -> str:
    """The same check, for a shell that has `pipefail`."""
    pipelines = _pipelines(SgRoot(check, "bash").root())
    if not pipelines:
        return check
    replacements = {_span(stage.node): text for stages in pipelines for stage, text in _rewritten(stages, check)}
    untouched_up_to = len(check)
    for (start, end), text in sorted(replacements.items(), reverse=True):
        if end <= untouched_up_to:  # Otherwise it holds a pipeline that has been rewritten already.
            check = check[:start] + text + check[end:]
            untouched_up_to = start
    return f"set -o pipefail\n{check}"


def _pipelines(root: SgNode) -> list[list[_Stage]]:
    """Built from the `|` signs, since the grammar nests a pipeline oddly around `&&` and `2>&1`."""
    by_last_stage: dict[tuple[int, int], list[_Stage]] = {}
    signs = [sign for node in root.find_all(kind="pipeline") for sign in node.children() if not sign.is_named()]
    for sign in sorted(signs, key=_span):
        left = _nearest_stage(sign.prev_all(), side=-1) or _Stage(sign)  # After `<<EOF` a pipeline starts at its sign.
        if right := _nearest_stage(sign.next_all(), side=0):
            earlier = by_last_stage.pop(_span(left.node), [left])
            by_last_stage[_span(right.node)] = [*earlier, right]
    return list(by_last_stage.values())


def _nearest_stage(neighbours: list[SgNode], side: int) -> _Stage | None:
    """The command beside a `|`: the last (-1) on its left, or the first (0) on its right."""
    node = next((node for node in neighbours if node.is_named() and node.kind() != "comment"), None)
    negated = False
    while node and node.kind() in _WRAPPERS:
        negated = negated or node.kind() == "negated_command"
        parts = [part for part in node.children() if part.is_named() and not part.kind().endswith("_redirect")]
        node = parts[side] if parts else None
    return _Stage(node, negated) if node else None


def _rewritten(stages: list[_Stage], check: str) -> Iterator[tuple[_Stage, str]]:
    first, *_, last = stages
    if first.negated or last.node.inside(kind="command_substitution"):
        # The writer is asking about the last stage alone, as in `! pytest | grep FAILED`.
        for stage in stages[:-1]:
            yield stage, f"{{ {stage.node.text()} || true; }}"
        return
    asserts = _asserts(first, last)
    only_shown = not asserts and not _SENT_ELSEWHERE.match(check, _span(last.node)[1])
    at_the_end = True  # Whether this stage and all after it are filters.
    for stage in reversed(stages):
        command = stage.node.text()
        at_the_end = at_the_end and stage.program in _FILTERS and stage is not first
        only_shown = only_shown and at_the_end and stage.program != "tee"
        if stage is last and asserts:
            yield stage, f"{{ {command}; found=$?; cat >/dev/null; exit $found; }}"
        elif only_shown:
            yield stage, "cat"
        elif at_the_end:
            yield stage, f"{{ {command}; cat >/dev/null; }}"
        elif stage.program in _FILTERS:
            yield stage, f"{{ {command} || true; }}"


def _asserts(first: _Stage, last: _Stage) -> bool:
    """Whether the last filter is the check itself, as in `./greet | grep hello`, or only picks what to show."""
    if last.program == "awk":
        return "exit" in last.node.text()
    if last.program not in _SEARCHES:
        return False
    if _QUIET.search(last.node.text()) or first.program in _FILTERS:
        return True
    return not (_CHECKER.search(first.node.text()) or _BAD_NEWS.search(last.node.text()))


def _span(node: SgNode) -> tuple[int, int]:
    return node.range().start.index, node.range().end.index
