"""One HTTP exchange with a whole deadline and real cancellation. It never follows a redirect."""

import asyncio
import base64
import http.client
import ipaddress
import socket
import ssl
import threading
import urllib.request
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from urllib.parse import SplitResult, unquote, urlsplit

from offhand.core.threads import in_thread

MAX_REPLY_BYTES = 32_000_000


@dataclass(frozen=True)
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def _connection(url: SplitResult, timeout: float) -> http.client.HTTPConnection:
    if url.scheme == "http":  # Never through HTTP_PROXY, which could read the key.
        return http.client.HTTPConnection(url.netloc, timeout=timeout)
    proxy = urllib.request.getproxies().get("https")
    if not proxy or is_loopback(url.geturl()) or urllib.request.proxy_bypass(url.netloc):
        return http.client.HTTPSConnection(url.netloc, timeout=timeout, context=_tls())
    via = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
    headers = {}
    if via.username:
        login = unquote(f"{via.username}:{via.password or ''}")
        headers["Proxy-Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    tunnel = http.client.HTTPSConnection(via.hostname or "", via.port or 80, timeout=timeout, context=_tls())
    tunnel.set_tunnel(url.netloc, headers=headers)
    return tunnel


async def request(
    url: str,
    headers: Mapping[str, str],
    body: bytes | None,
    timeout: float,
    greet: Callable[[http.client.HTTPConnection], None] | None = None,
) -> Response:
    """GET, or POST a body. `greet` may vet the peer on the same connection first. Failures are OSErrors."""
    target = urlsplit(url)
    sockets: list[socket.socket] = []
    abandoned = threading.Event()

    def exchange() -> Response:
        with closing(_connection(target, timeout)) as connection:
            connection.connect()
            connection.auto_open = 0  # A silent reconnection could reach a peer that `greet` never saw.
            sockets.append(connection.sock)
            if abandoned.is_set():
                raise ConnectionAbortedError
            if greet:
                greet(connection)
            method = "GET" if body is None else "POST"
            path = f"{target.path}?{target.query}" if target.query else target.path
            connection.request(method, path, body, dict(headers))
            with connection.getresponse() as reply:
                data = reply.read(MAX_REPLY_BYTES)
                if reply.length or len(data) == MAX_REPLY_BYTES:
                    raise ConnectionError("the reply broke off, or is too large")
                return Response(reply.status, reply.headers, data)

    try:
        async with asyncio.timeout(timeout):
            return await in_thread(exchange)
    except (http.client.HTTPException, OverflowError) as error:
        raise ConnectionError(f"a broken HTTP exchange ({type(error).__name__})") from None
    finally:
        abandoned.set()
        for opened in sockets:
            with suppress(OSError):
                opened.shutdown(socket.SHUT_RDWR)
