"""What works, what does not, and the fix."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from offhand import bundled
from offhand.core import config
from offhand.core.errors import DelegateError
from offhand.core.process import child_environment
from offhand.core.wording import brief
from offhand.models import managed_proxy
from offhand.setup import clients, proxy, workers

Check = tuple[str, bool, str]  # What, whether it works, and a detail or the fix.


def _probe(command: Sequence[str], *arguments: str, capture: bool = False) -> subprocess.CompletedProcess[str]:
    """Run the probe.py that lies beside this command's server."""
    env = child_environment(*config.VARIABLES)
    sys.stdout.flush()
    probe = [command[0], str(Path(command[1]).with_name("probe.py")), *arguments]
    return subprocess.run(probe, env=env, stdin=subprocess.DEVNULL, capture_output=capture, text=True)


def require_probe(command: Sequence[str], *arguments: str) -> None:
    if _probe(command, *arguments).returncode:
        raise DelegateError(
            "Setup failed, because the probe did. No key or endpoint was saved and nothing was registered. "
            "Mend the broken link and run setup again."
        )


def checks() -> Iterator[Check]:
    try:
        settings = config.load()
    except DelegateError as error:
        yield "settings", False, str(error)
        return
    try:
        if settings.base_url and not managed_proxy.master_key(settings):
            yield "proxy", True, f"not needed: the endpoint is {settings.url}"
        else:
            proxy.start(settings)
            yield "proxy", True, f"serving at {settings.url}"
    except DelegateError as error:
        yield "proxy", False, str(error)
    else:
        probed = _probe([sys.executable, str(bundled("server.py"))], "--json", capture=True)
        links = [json.loads(line) for line in probed.stdout.splitlines()]
        yield from ((link, ok, detail) for link, ok, detail in links)
        if probed.returncode and all(ok for _, ok, _ in links):
            yield "probe", False, f"it crashed: {brief(probed.stderr[-300:])} Run setup again."
    yield from clients.diagnose()
    yield from workers.diagnose(settings)
