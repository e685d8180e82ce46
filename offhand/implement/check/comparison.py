"""Run a check as the user and in the sandbox, and say how the two differ."""

import os
import shlex
from collections.abc import Iterator

from offhand.core import running
from offhand.core.config import Settings
from offhand.core.wording import some
from offhand.implement.check.checking import CheckRun, run_as_the_user, run_check
from offhand.implement.check.results import TestStatus
from offhand.implement.check.setup_faults import HOW_TO_SHOW, SecretFiles, loopback_fault
from offhand.project.rules import Project
from offhand.sandbox.granted import PYTHON
from offhand.sandbox.isolation import Isolation
from offhand.sandbox.loopback import users_ports
from offhand.sandbox.private_copy import private_copy
from offhand.sandbox.sandbox import Sandbox


async def compare(settings: Settings, project: Project, check: str) -> tuple[bool, list[str]]:
    """Return whether the two runs agree, and the paragraphs of a report."""
    with running.owned("check") as scratch:
        outside = await run_as_the_user(check, project.folder, scratch / "reports", settings.check_timeout)
    with private_copy(project, "check") as copy:
        await copy.fill()
        sandbox = Sandbox(settings, copy, [check, PYTHON], with_ports=True)
        inside = await run_check(sandbox, check)
        differences = list(_differences(outside, inside))
        if differences:
            report = [f"--- outside: {outside.summary}", f"--- inside: {inside.summary}"]
            report.append("\n".join(["They differ:", *differences]))
            secret_files = await SecretFiles.of(sandbox)
            report += [secret_files.advice, _ignored_advice(sandbox), loopback_fault(inside, sandbox.isolation) or ""]
        else:
            tests = f", and the same for each test ({len(inside.tests)})" if inside.tests and outside.tests else ""
            report = [f"They agree: {inside.outcome}{tests}."]
        # A test may pass without its service, and the next one that a worker writes need it.
        if sandbox.isolation is Isolation.BUBBLEWRAP and (differences or inside.traffic.refused):
            report.append(await _port_advice(sandbox, check))
        present = (await sandbox.run("compgen -e")).output.split()
    if lacking := sorted(os.environ.keys() - {*present, *sandbox.granted.variables}):
        report.append(
            f"The sandbox lacks these variables; `offhand allow --run --env NAME` passes one: {' '.join(lacking)}"
        )
    return not differences, list(filter(None, report))


def _differences(outside: CheckRun, inside: CheckRun) -> Iterator[str]:
    if outside.code != inside.code:
        yield f"{outside.outcome} outside, and {inside.outcome} inside"
    if outside.knows_tests and inside.knows_tests:
        for status in TestStatus:
            for where, run, other in (("outside", outside, inside), ("inside", inside, outside)):
                if names := run.names(status) - other.names(status):
                    yield f"{status} only {where}: {some(list(names))}"
    elif outside.stated_passes != inside.stated_passes:
        yield f"{outside.stated_passes} passed outside, and {inside.stated_passes} inside"


def _ignored_advice(sandbox: Sandbox) -> str:
    """Return which of the files and folders that git ignores the copy lacks, with the command that shows one."""
    copy = sandbox.copy
    copy.reset({})
    ignored = [name for name in copy.selection.ignored if not copy.selection.is_built(name)]
    absent = [name for name in sandbox.granted.not_shown(ignored) if not (copy.root / name).exists()]
    if names := [name for name in absent if copy.project.may_read((copy.project.root / name).as_posix())]:
        return f"The copy lacks these, which git ignores: {some(names, 8)}. {HOW_TO_SHOW}"
    return ""


async def _port_advice(sandbox: Sandbox, check: str) -> str:
    """Run the check once more, and return the command that grants those of the user's ports that it tried."""
    sandbox.copy.reset({})
    decoys = users_ports().difference(sandbox.granted.ports)
    run = await run_check(sandbox, check, decoys=decoys)
    if wanted := sorted(decoys.intersection(run.traffic.to_offhand)):
        options = [word for port in wanted for word in ("--port", str(port))]
        return (
            "The check wants a service on this machine. Start that inside the check, or let it reach yours:\n"
            f"    offhand allow --run {shlex.join(options)}"
        )
    return ""
