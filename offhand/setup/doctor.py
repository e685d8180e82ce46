"""What works, what does not, and the fix."""

import asyncio
from collections.abc import Iterator

from offhand.core import config, executables
from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.models import managed_proxy
from offhand.project import consent
from offhand.sandbox.isolation import Isolation, is_installed
from offhand.sandbox.walls import try_walls
from offhand.setup import client_checks, probing, proxy, worker_choice
from offhand.setup.diagnosis import Diagnosis


def diagnose() -> Iterator[Diagnosis]:
    try:
        settings = config.load()
    except DelegateError as error:
        yield Diagnosis("settings", False, str(error))
        return
    proxy_diagnosis = _diagnose_proxy(settings)
    yield proxy_diagnosis
    if proxy_diagnosis.ok:
        yield from probing.diagnose()
    yield from client_checks.diagnose()
    yield from worker_choice.diagnose(settings)
    yield check_sandbox(settings)


def check_sandbox(settings: Settings) -> Diagnosis:
    """Run a command in the sandbox, and say how that went."""
    try:
        isolation = Isolation.chosen(settings)
        executables.shell()
        if isolation is Isolation.NONE:
            return Diagnosis("sandbox", True, "off (`sandbox = false`): checks run with all your rights")
        asyncio.run(try_walls(settings))
    except DelegateError as error:
        # Lacking a sandbox is a fault only once a project allows commands. Having a broken one always is.
        if is_installed(settings) or _allows_commands():
            return Diagnosis("sandbox", False, str(error))
        return Diagnosis("sandbox", True, f"not needed yet. {error}")
    return Diagnosis("sandbox", True, f"{isolation} ran a command, which reached neither your files nor your loopback")


def _allows_commands() -> bool:
    try:
        return any(grant.run for grant in consent.grants().values())
    except DelegateError:
        return False


def _diagnose_proxy(settings: Settings) -> Diagnosis:
    try:
        if settings.base_url and not managed_proxy.master_key(settings):
            return Diagnosis("proxy", True, f"not needed: the endpoint is {settings.url}")
        proxy.start(settings)
    except DelegateError as error:
        return Diagnosis("proxy", False, str(error))
    return Diagnosis("proxy", True, f"serving at {settings.url}")
