"""Run probe.py, which tries each link from an MCP client to the models and the ledger."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from offhand import bundled
from offhand.core import config
from offhand.core.errors import DelegateError
from offhand.core.process import child_environment
from offhand.core.wording import brief
from offhand.setup.diagnosis import Diagnosis


def own_server() -> list[str]:
    return [sys.executable, str(bundled("server.py"))]


def require(server_command: Sequence[str], *arguments: str) -> None:
    """Show the probe's report, and stop setup if a link is broken."""
    if _probe(server_command, arguments, capture=False).returncode:
        raise DelegateError(
            "Setup failed, because the probe did. No key or endpoint was saved and nothing was registered. "
            "Mend the broken link and run setup again."
        )


def diagnose() -> list[Diagnosis]:
    probed = _probe(own_server(), ["--json"], capture=True)
    links = [Diagnosis(*json.loads(line)) for line in probed.stdout.splitlines()]
    if probed.returncode and all(link.ok for link in links):
        links.append(Diagnosis("probe", False, f"it crashed: {brief(probed.stderr[-300:])} Run setup again."))
    return links


def _probe(server_command: Sequence[str], arguments: Sequence[str], capture: bool) -> subprocess.CompletedProcess[str]:
    python, server_file = server_command
    command = [python, "-Xutf8", str(Path(server_file).with_name("probe.py")), *arguments]
    env = child_environment(*config.VARIABLES)
    sys.stdout.flush()  # What setup has said comes before what the probe prints.
    return subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=capture, encoding="utf-8")
