"""Open a connection to a server, or take one that has just finished with it.

A batch or a tool loop sends request after request. Reuse spares each of them the handshakes.
"""

import base64
import http.client
import ipaddress
import ssl
import threading
import time
from collections.abc import Hashable
from functools import cache
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

# Servers close an idle connection after two seconds or more. A request that met that moment would be lost, and it may
# not be sent again, since it may have been billed.
REUSE_SECONDS = 1


class _Idle(NamedTuple):
    peer: Hashable
    connection: http.client.HTTPConnection
    since: float


_idle: list[_Idle] = []
_lock = threading.Lock()


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def connect(url: SplitResult, timeout: float) -> http.client.HTTPConnection:
    connection = _secure(url, timeout) if url.scheme == "https" else _plain(url, timeout)
    try:
        connection.connect()
    except BaseException:
        connection.close()
        raise
    connection.auto_open = 0  # A silent reconnection could reach a peer that was never vetted.
    return connection


def keep(peer: Hashable, connection: http.client.HTTPConnection) -> None:
    with _lock:
        _idle.append(_Idle(peer, connection, time.monotonic()))


def take(peer: Hashable) -> http.client.HTTPConnection | None:
    with _lock:
        while _idle and time.monotonic() - _idle[0].since > REUSE_SECONDS:
            _idle.pop(0).connection.close()
        latest = next((idle for idle in reversed(_idle) if idle.peer == peer), None)
        if not latest:
            return None
        _idle.remove(latest)
    if _was_closed(latest.connection):
        latest.connection.close()
        return None
    return latest.connection


def _was_closed(connection: http.client.HTTPConnection) -> bool:
    """All that can arrive on an idle connection is its end."""
    connection.sock.setblocking(False)
    try:
        connection.sock.recv(1)
    except OSError as error:
        return not isinstance(error, BlockingIOError | ssl.SSLWantReadError)
    return True


def _plain(url: SplitResult, timeout: float) -> http.client.HTTPConnection:
    """Never through HTTP_PROXY, which could read the key."""
    return http.client.HTTPConnection(url.netloc, timeout=timeout)


def _secure(url: SplitResult, timeout: float) -> http.client.HTTPConnection:
    import urllib.request  # The usual endpoint is the local proxy, which needs none of this.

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


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
