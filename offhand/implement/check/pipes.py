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

from offhand.core.shell_commands import Purpose, purpose_of

_SEARCHES = {"grep", "egrep", "fgrep", "rg"}
_FILTERS = _SEARCHES | {"head", "tail", "less", "more", "cat", "yes"}
_BUILD_TOOLS = {"make", "ninja", "mvn", "mvnw", "gradle", "gradlew"}  # They run any target, such as `make greet`.
_NO_MATCH = "The grep in the check matched nothing. If it only picks lines to show, leave it out."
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

    @property
    def words(self) -> list[str]:
        return self.node.text().split()

    def has_option(self, letter: str) -> bool:
        return any(letter in word for word in self.words if word.startswith("-") and not word.startswith("--"))


def with_true_status(check: str) -> str:
    """Return the check rewritten so that no filter hides a failure or causes one."""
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
    """Return each pipeline as its list of stages."""
    # They are built from the `|` signs, since the grammar nests a pipeline oddly around `&&` and `2>&1`.
    by_last_stage: dict[tuple[int, int], list[_Stage]] = {}
    signs = [sign for node in root.find_all(kind="pipeline") for sign in node.children() if not sign.is_named()]
    for sign in sorted(signs, key=_span):
        left = _nearest_stage(sign.prev_all(), side=-1) or _Stage(sign)  # After `<<EOF` a pipeline starts at its sign.
        if right := _nearest_stage(sign.next_all(), side=0):
            earlier = by_last_stage.pop(_span(left.node), [left])
            by_last_stage[_span(right.node)] = [*earlier, right]
    return list(by_last_stage.values())


def _nearest_stage(neighbours: list[SgNode], side: int) -> _Stage | None:
    """Return the command beside a `|`: the last (-1) on its left, or the first (0) on its right."""
    node = next((node for node in neighbours if node.is_named() and node.kind() != "comment"), None)
    negated = False
    while node and node.kind() in _WRAPPERS:
        negated = negated or node.kind() == "negated_command"
        parts = [part for part in node.children() if part.is_named() and not part.kind().endswith("_redirect")]
        node = parts[side] if parts else None
    return _Stage(node, negated) if node else None


def _rewritten(stages: list[_Stage], check: str) -> Iterator[tuple[_Stage, str]]:
    """Yield the stages of one pipeline that must change, each with its new text."""
    first, *_, last = stages
    if first.negated or last.node.inside(kind="command_substitution"):
        # The writer is asking about the last stage alone, as in `! pytest | grep FAILED`.
        for stage in stages[:-1]:
            yield stage, f"{{ {stage.node.text()} || true; }}"
        return
    must_match = last.program in _SEARCHES and _is_an_assertion(last, first)
    only_shown = not must_match and not _SENT_ELSEWHERE.match(check, _span(last.node)[1])
    for stage in reversed(stages):
        command = stage.node.text()
        if stage.program not in _FILTERS:
            only_shown = False
        elif stage is first:
            yield stage, f"{{ {command} || true; }}"
        elif stage is last and must_match:
            yield stage, f"{{ {command} || {{ echo '{_NO_MATCH}' >&2; exit 1; }}; cat >/dev/null; }}"
        elif only_shown:
            yield stage, "cat"
        else:
            yield stage, f"{{ {command}; cat >/dev/null; }}"


def _is_an_assertion(search: _Stage, source: _Stage) -> bool:
    """Return whether a search must match, as in `./greet | grep hello`, and does not just pick lines to show."""
    is_quiet = search.has_option("q") or "--quiet" in search.words or "--silent" in search.words
    if is_quiet or source.program in _FILTERS:
        return True
    # Test runners print FAIL or FAILED, so a good run is expected not to match.
    pattern = search.node.text().upper() if search.has_option("i") else search.node.text()
    return "FAIL" not in pattern and not _is_a_checker(source)


def _is_a_checker(stage: _Stage) -> bool:
    """Return whether this is a known test runner, linter or build, whose exit code is the whole verdict."""
    if not _BUILD_TOOLS.isdisjoint(PurePosixPath(word).name for word in stage.words):
        return "test" in stage.words or "check" in stage.words
    return purpose_of(stage.node.text()) is Purpose.CHECK


def _span(node: SgNode) -> tuple[int, int]:
    return node.range().start.index, node.range().end.index
