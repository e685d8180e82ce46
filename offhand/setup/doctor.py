"""What works, what does not, and the fix."""

from collections.abc import Iterator

from offhand.core import config
from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.models import managed_proxy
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


def _check_proxy(settings: Settings) -> Check:
    try:
        if settings.base_url and not managed_proxy.master_key(settings):
            return Check("proxy", True, f"not needed: the endpoint is {settings.url}")
        proxy.start(settings)
    except DelegateError as error:
        return Check("proxy", False, str(error))
    return Check("proxy", True, f"serving at {settings.url}")
