"""One HTTP connection, with real cancellation. It never follows a redirect."""

import asyncio
import base64
import http.client
import ipaddress
import socket
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import unquote, urlsplit

from offhand.core.loose_json import parse_json
from offhand.core.threads import in_thread

MAX_REPLY_BYTES = 32_000_000
SHORTEST_REAL_KEY = 12  # A shorter one is a placeholder such as "ollama", which an answer may well contain.
# Servers close an idle connection after two seconds or more. A request that met that moment would be lost.
REUSE_SECONDS = 1
_HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json",
    "User-Agent": "offhand",
    "x-litellm-num-retries": "0",  # Otherwise LiteLLM makes three attempts of its own for each of ours.
}


@dataclass(frozen=True)
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        """Return what a successful reply holds, or None."""
        return parse_json(self.body) if self.status == 200 else None


class Connection:
    """It opens at its first request, and `vet` must accept the listener before that is sent the key."""

    def __init__(self, url: str, key: str, vet: Callable[[http.client.HTTPConnection], None] | None) -> None:
        self._http = _unopened(url)
        self._http.auto_open = 0  # A silent reconnection could reach a listener that was never vetted.
        self._key = key
        self._vet = vet
        self._socket: socket.socket | None = None
        self._is_abandoned = False
        self._idle_since = 0.0

    def __del__(self) -> None:
        self._http.close()

    async def request(self, path: str, body: bytes | None, seconds: float) -> Response:
        """GET, or POST a body, within a deadline for the whole exchange. A failure is an OSError."""
        self._http.timeout = seconds
        try:
            async with asyncio.timeout(seconds):
                return await in_thread(lambda: self._exchange(path, body))
        except (http.client.HTTPException, OverflowError) as error:
            raise ConnectionError(f"a broken HTTP exchange ({type(error).__name__})") from None
        except BaseException:
            self._is_abandoned = True
            if self._socket:
                with suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)  # This ends the thread, and tells the server to stop.
            raise

    def is_reusable(self) -> bool:
        """Return whether it has only just become idle, and is still open."""
        opened = self._http.sock
        if not opened or time.monotonic() - self._idle_since > REUSE_SECONDS:
            return False
        opened.setblocking(False)
        try:
            opened.recv(1)  # All that can arrive on an idle connection is its end.
        except OSError as error:
            return isinstance(error, BlockingIOError | ssl.SSLWantReadError)
        return False

    def _exchange(self, path: str, body: bytes | None) -> Response:
        if not self._socket:
            self._http.connect()
            self._socket = self._http.sock
            if self._vet:
                self._vet(self._http)
        if self._is_abandoned:
            raise ConnectionAbortedError
        headers = _HEADERS | ({"Authorization": f"Bearer {self._key}"} if self._key else {})
        self._socket.settimeout(self._http.timeout)
        self._http.request("POST" if body else "GET", path, body, headers)
        with self._http.getresponse() as reply:
            data = reply.read(MAX_REPLY_BYTES)
            if reply.length or len(data) == MAX_REPLY_BYTES:
                raise ConnectionError("the reply broke off, or is too large")
        self._idle_since = time.monotonic()
        may_be_a_word = len(self._key) < SHORTEST_REAL_KEY and reply.status == 200
        if self._key and not may_be_a_word:
            data = data.replace(self._key.encode(), b"[key]")
        return Response(reply.status, reply.headers, data)


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _unopened(url: str) -> http.client.HTTPConnection:
    """Return a connection to the URL's host, through HTTPS_PROXY where that applies."""
    host = urlsplit(url).netloc
    if not url.startswith("https:"):
        return http.client.HTTPConnection(host)  # HTTP_PROXY could read the key.
    import urllib.request  # The usual endpoint is the local proxy, which needs none of this.

    proxy = urllib.request.getproxies().get("https")
    if not proxy or is_loopback(url) or urllib.request.proxy_bypass(host):
        return http.client.HTTPSConnection(host, context=_tls())
    via = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
    headers = {}
    if via.username:
        login = unquote(f"{via.username}:{via.password or ''}")
        headers["Proxy-Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    tunnel = http.client.HTTPSConnection(via.hostname or "", via.port or 80, context=_tls())
    tunnel.set_tunnel(host, headers=headers)
    return tunnel


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
