"""Tell a check that cannot work in the sandbox, which is no worker's fault, from one that fails for the task's sake."""

import re
from pathlib import PurePosixPath

from offhand.core.wording import brief
from offhand.jobs.checking import CheckRun
from offhand.jobs.plan import Step
from offhand.jobs.results import Outcome
from offhand.project.isolation import Isolation

_NO_PROGRAM = "Name a program that is on the PATH of offhand's server, or give its full path."
_NO_DEPENDENCY = "Install the project's dependencies, or name the environment's program by its full path."
_NO_NETWORK = (
    "It has no network there. Fetch its dependencies yourself first. "
    "If it installs them as it runs, as tox does, name the test runner itself."
)
_OFFLINE = (
    r"name resolution|Could not resolve host|ENOTFOUND|EAI_AGAIN|ENOTCACHED|[Nn]etwork is unreachable|GOPROXY=off"
    r"|No matching distribution|[Nn]etwork (connectivity is|was) disabled|offline mode|--offline was specified"
    r"|Name or service not known|nodename nor servname"
)
# What a fault looks like, and its fix.
_FAULTS = {
    r"command not found|: not found$|Failed to spawn|No version is set for|could not choose a version": _NO_PROGRAM,
    r"Missing script|No rule to make target|no makefile found|error: unrecognized arguments"
    r"|Could not read package\.json|could not find `Cargo\.toml`|cannot find main module"
    r"|(^|/)(ba)?sh: .*[Ss]yntax error": "Mend the command.",
    _OFFLINE: _NO_NETWORK,
    r"not a git repository": "It has no git history there. Leave out the part that needs it.",
    r"Cannot connect to the Docker daemon|docker\.sock": "It cannot reach Docker there. Name the test runner itself.",
    r"mkdir '[^']*node_modules/\.": "It makes a cache folder in node_modules. Run it once yourself first.",
}
# How macOS's sandbox refuses a socket, in the words of Python, Node and Go. A refused file has its name after it.
_SOCKET_REFUSED = re.compile(
    r"(?is)\b(bind|listen|connect|socket)\w*\b.{0,400}?operation not permitted(?!: ['\"/]|, \w+ ')"
    r"|(listen|connect) EPERM"
)
_MISSING_MODULE = re.compile(r"No module named '?([\w.]+)|Cannot find (?:module|package) '([\w@][^']*)'")


def loopback_fault(run: CheckRun, isolation: Isolation) -> str:
    """Bubblewrap gives a check a loopback of its own. macOS could only open the user's, with every server on it."""
    if isolation is Isolation.SEATBELT and _SOCKET_REFUSED.search(run.output):
        return "it opens a socket, and macOS's sandbox has no loopback. Leave those tests out of the check."
    return ""


def setup_fault(run: CheckRun, step: Step, withheld: list[str]) -> str:
    """The cause and the fix, or nothing. `run` is of the project as it is, and failed."""
    if run.code in (126, 127):
        last_line = run.output.strip().rpartition("\n")[2]
        return f"{brief(last_line, 160) or run.outcome}. {_NO_PROGRAM}"
    wanted = f"{step.task} {' '.join(step.files)}"
    for test in run.failures:
        names = [test.name, *re.findall(r"\w*[Tt]est\w{3,}", test.name)]
        need = _need(test.detail, withheld)
        if need and not any(name in wanted for name in names):
            return f"{brief(test.name, 120)} needs {need}. Leave it out of the check, or name it in the task."
    if run.names(Outcome.PASSED) or (run.tests is None and run.count > 1):
        return ""
    if not run.count and (fault := _cannot_start(run.output, withheld)):
        return fault
    return _missing_module(run, f"{wanted} {step.check.partition('unittest')[2]}")


def _cannot_start(output: str, withheld: list[str]) -> str:
    for pattern, fix in _FAULTS.items():
        if line := next(filter(re.compile(pattern).search, output.splitlines()), None):
            return f"{brief(line, 160)}. {fix}"
    need = _need(output, withheld)
    return need and f"it needs {need}. Leave out the part that reads it."


def _need(failure: str, withheld: list[str]) -> str:
    """What a failure shows to be lacking in the sandbox."""
    if re.search(_OFFLINE, failure):
        return "the network"
    not_found = "\n".join(re.findall(r"(?im)^.*(?:no such file|ENOENT|not found).*", failure))
    for name in withheld:
        if re.search(rf"(?<![\w.]){re.escape(PurePosixPath(name).name)}(?![\w.])", not_found):
            return f"{name}, a secret file that the copy lacks"
    return ""


def _missing_module(run: CheckRun, wanted: str) -> str:
    for found in _MISSING_MODULE.finditer(run.output):
        module = (found[1] or found[2]).rpartition(".")[2]
        if not re.search(rf"\b{re.escape(module)}\b", wanted):  # Otherwise the task is about to create it.
            return f"there is no module `{found[1] or found[2]}`. {_NO_DEPENDENCY}"
    return ""
