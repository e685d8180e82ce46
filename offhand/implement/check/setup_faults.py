"""Tell a check that cannot work in the sandbox, which is no worker's fault, from one that fails for the task's sake."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from offhand.core.errors import DelegateError
from offhand.core.wording import brief, some
from offhand.implement.check.checking import CheckRun, cause_of
from offhand.implement.check.results import TestStatus
from offhand.implement.plans.plan import Step
from offhand.project.change import Edit
from offhand.sandbox.isolation import Isolation
from offhand.sandbox.private_copy import Copy
from offhand.sandbox.sandbox import Sandbox

NO_SERVICE = (
    "The check tried to reach a service on this machine, which the sandbox refused. Start it inside the check, or have "
    "a person run `offhand allow --run --port N` while yours is up; `offhand check` finds N."
)
HOW_TO_SHOW = "`offhand allow --run --show PATH` shows one, or all that a folder holds."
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
    r"Cannot connect to the Docker daemon|docker\.sock": "It cannot reach Docker there. Name the test runner itself.",
    r"mkdir '[^']*node_modules/\.": "It makes a cache folder in node_modules. Run it once yourself first.",
}
# How macOS's sandbox refuses a socket, in the words of Python, Node and Go. A refused file has its name after it.
_SOCKET_REFUSED = re.compile(
    r"(?is)\b(bind|listen|connect|socket)\w*\b.{0,400}?operation not permitted(?!: ['\"/]|, \w+ ')"
    r"|(listen|connect) EPERM"
)
_MANIFESTS = ("pyproject.toml", "requirements", "setup.cfg", "Pipfile", "package.json")
_MISSING_MODULE = re.compile(r"No module named '?([\w.]+)|Cannot find (?:module|package) '([\w@][^']*)'")


class BrokenSetUp(DelegateError):
    """The check cannot pass in the sandbox, whatever a worker does."""


class SecretFiles(NamedTuple):
    """Those that a check does not get as they really are."""

    left_out: list[str]
    replaced: list[str]

    @staticmethod
    async def of(sandbox: Sandbox) -> "SecretFiles":
        not_shown = sandbox.granted.not_shown
        return SecretFiles(not_shown(await sandbox.copy.withheld()), not_shown(sorted(sandbox.copy.with_stand_ins)))

    @property
    def advice(self) -> str:
        names = [*self.left_out, *(f"{name} (it has stand-ins)" for name in self.replaced)]
        if not names:
            return ""
        return f"The copy lacks these secret files: {some(names, 8)}. {HOW_TO_SHOW}"


def loopback_fault(run: CheckRun, isolation: Isolation) -> str | None:
    """Return the cause and the fix if macOS's sandbox refused a socket."""
    # Bubblewrap gives a check a loopback of its own. macOS could only open the user's, with every server on it.
    if isolation is Isolation.SEATBELT and _SOCKET_REFUSED.search(run.output):
        return (
            "it opens a socket, and macOS's sandbox has no loopback of its own. A person can open theirs with "
            "`offhand allow --run --port any`, or only one service's with `--port N`."
        )
    return None


def certain_fault(run: CheckRun, step: Step, copy: Copy, withheld: list[str]) -> str | None:
    """Return the cause and the fix of a failure before the work that no change of the project could mend."""
    if run.code in (126, 127):
        last_line = run.output.strip().rpartition("\n")[2]
        return f"{brief(last_line, 160) or run.outcome}. {_NO_PROGRAM}"
    if not run.count and (fault := _cannot_start(run.output, withheld)):
        return fault
    # Any other missing module may be one that the worker is about to write.
    manifests = [copy.original(name) for name in copy.names if _is_manifest(name)]
    declared = " ".join(content.data.decode(errors="replace") for content in manifests if content)
    declared += step.check.partition("unittest")[0]
    for module in _missing_modules(run):
        if _names(declared, module) and not _names(" ".join(step.files), module):
            return f"there is no module `{module}`. {_NO_DEPENDENCY}"
    return None


def lasting_fault(before: CheckRun, after: CheckRun, withheld: list[str]) -> str | None:
    """Return what the check lacked before the work and still lacks after an attempt, with the fix."""
    if _lacks_a_service(before) and _lacks_a_service(after) and _fail_alike(before, after):
        return f"it fails as it did before the work: {after.fault}"
    failed_before = before.names(TestStatus.FAILED)
    for test in after.failures:
        if test.name in failed_before and (need := _need(test.detail, withheld)):
            return f"{brief(test.name, 120)} needs {need}."
    for module in _missing_modules(after):
        if module in _missing_modules(before):
            return f"there is no module `{module}`, and the worker wrote none. {_NO_DEPENDENCY}"
    return None


def added_dependency(run: CheckRun, edits: Sequence[Edit]) -> str | None:
    """Return the cause and the fix if a run lacks a package that the change declares, since no worker can install."""
    manifests = [edit for edit in edits if _is_manifest(edit.name)]
    for module in _missing_modules(run):
        if any(_names(edit.after, module) and not _names(edit.before, module) for edit in manifests):
            return f"the change needs the new dependency `{module}`. Install it yourself."
    return None


def _lacks_a_service(run: CheckRun) -> bool:
    # A run that waits for a server of its own is refused too, until that is up.
    return run.code != 0 and run.traffic.refused > 0 and run.traffic.to_itself <= 0


def _fail_alike(before: CheckRun, after: CheckRun) -> bool:
    """Whether a test, or else the whole check, fails for the same cause in both runs."""
    # The end of a cause may hold an object's address.
    earlier, later = ({(test.name, cause_of(test)[:60]) for test in run.failures} for run in (before, after))
    return bool(earlier & later) if later else before.gist == after.gist


def _is_manifest(name: str) -> bool:
    return PurePosixPath(name).name.startswith(_MANIFESTS)


def _names(text: str, module: str) -> bool:
    return bool(re.search(rf"(?i)(?<![\w.]){re.escape(module)}\b", text))


def _cannot_start(output: str, withheld: list[str]) -> str | None:
    for pattern, fix in _FAULTS.items():
        if line := next(filter(re.compile(pattern).search, output.splitlines()), None):
            return f"{brief(line, 160)}. {fix}"
    need = _need(output, withheld)
    return need and f"it needs {need}."


def _need(failure: str, withheld: list[str]) -> str | None:
    """Return what a failure shows to be lacking in the sandbox."""
    if re.search(_OFFLINE, failure):
        return "the network. Leave it out of the check"
    not_found = "\n".join(re.findall(r"(?im)^.*(?:no such file|ENOENT|not found).*", failure))
    for name in withheld:
        if re.search(rf"(?<![\w.]){re.escape(PurePosixPath(name).name)}(?![\w.])", not_found):
            return f"{name}, a secret file that the copy lacks"
    return None


def _missing_modules(run: CheckRun) -> list[str]:
    """Return the modules that kept a run from getting to its tests."""
    if run.names(TestStatus.PASSED) or (run.tests is None and run.count > 1):
        return []
    return ["".join(found) for found in _MISSING_MODULE.findall(run.output)]
