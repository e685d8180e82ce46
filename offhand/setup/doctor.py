"""What works, what does not, and the fix."""

import asyncio
from collections.abc import Iterator

from offhand.core import config
from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.models import managed_proxy
from offhand.project import consent
from offhand.project.isolation import Isolation, is_installed, try_out
from offhand.setup import client_checks, probing, proxy, workers
from offhand.setup.check import Check


def checks() -> Iterator[Check]:
    try:
        settings = config.load()
    except DelegateError as error:
        yield Check("settings", False, str(error))
        return
    proxy_check = _check_proxy(settings)
    yield proxy_check
    if proxy_check.ok:
        yield from probing.diagnose()
    yield from client_checks.diagnose()
    yield from workers.diagnose(settings)
    yield check_sandbox(settings)


def check_sandbox(settings: Settings) -> Check:
    """Lacking a sandbox is a fault only once a project allows commands. Having one that does not work always is."""
    try:
        isolation = Isolation.chosen(settings)
        asyncio.run(try_out(isolation))
    except DelegateError as error:
        if is_installed(settings) or _allows_commands():
            return Check("sandbox", False, str(error))
        return Check("sandbox", True, f"not needed yet. {error}")
    if isolation is Isolation.NONE:
        return Check("sandbox", True, "off (`sandbox = false`): checks run with all your rights")
    return Check("sandbox", True, f"{isolation} ran a command")


def _allows_commands() -> bool:
    try:
        return any(grant.run for grant in consent.grants().values())
    except DelegateError:
        return False


def _check_proxy(settings: Settings) -> Check:
    try:
        if settings.base_url and not managed_proxy.master_key(settings):
            return Check("proxy", True, f"not needed: the endpoint is {settings.url}")
        proxy.start(settings)
    except DelegateError as error:
        return Check("proxy", False, str(error))
    return Check("proxy", True, f"serving at {settings.url}")
