"""The LiteLLM proxy that setup installs, as a caller meets it: its key, its proof of identity, and its start."""

import hmac
import http.client
import os
import sys
from pathlib import Path
from urllib.parse import urlsplit

from offhand.core import process
from offhand.core.config import Settings, read_master_key
from offhand.core.errors import DelegateError
from offhand.core.wording import brief
from offhand.models.connections import is_loopback

START_SECONDS = 180


def master_key(settings: Settings) -> str:
    """Return the managed proxy's key, or nothing when the endpoint is another."""
    on_our_port = urlsplit(settings.url).netloc.endswith(f":{settings.proxy_port}")
    users_own_server = settings.base_url and settings.api_key
    if on_our_port and is_loopback(settings.url) and not users_own_server:
        return read_master_key()
    return ""


def challenge(key: str, connection: http.client.HTTPConnection) -> None:
    """Make the listener prove that it already has the key, before it is sent the key or a prompt."""
    nonce = os.urandom(16).hex()
    connection.request("GET", f"/offhand/proof/{nonce}")
    given = connection.getresponse().read(100)
    signed = f"{connection.port}:{nonce}".encode()
    expected = hmac.new(key.encode(), signed, "sha256").hexdigest()
    if not hmac.compare_digest(given, expected.encode()):
        raise DelegateError(
            f"Port {connection.port} is held by something other than offhand's proxy, so nothing was sent. "
            "Stop that program, or set `proxy_port` in config.toml to a free port."
        )


async def start() -> None:
    """Start the proxy from another process, so that this one never opens the providers' keys."""
    command = [sys.executable, "-m", "offhand", "proxy", "start"]
    started = await process.run(command, Path(__file__).parents[2], START_SECONDS, may_detach=True)
    if started.code != 0:
        cause = brief(started.text[-600:], 600)
        raise DelegateError(f"The managed proxy did not start: {cause} Run `offhand doctor`.")
