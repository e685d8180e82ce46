"""One HTTP exchange with a whole deadline and real cancellation. It never follows a redirect."""

import asyncio
import http.client
import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from offhand.core.threads import in_thread
from offhand.models import connections

MAX_REPLY_BYTES = 32_000_000
Greeting = Callable[[http.client.HTTPConnection], None]


@dataclass(frozen=True)
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes


async def request(
    url: str, headers: Mapping[str, str], body: bytes | None, timeout: float, greet: Greeting | None = None
) -> Response:
    """GET, or POST a body. `greet` vets the peer of a new connection first. Failures are OSErrors."""
    exchange = _Exchange(url, headers, body, timeout, greet)
    try:
        async with asyncio.timeout(timeout):
            return await in_thread(exchange.run)
    except (http.client.HTTPException, OverflowError) as error:
        raise ConnectionError(f"a broken HTTP exchange ({type(error).__name__})") from None
    finally:
        exchange.abandon()


class _Exchange:
    """It runs on a thread, which `abandon` ends from outside by shutting its socket."""

    def __init__(
        self, url: str, headers: Mapping[str, str], body: bytes | None, timeout: float, greet: Greeting | None
    ) -> None:
        self.target = urlsplit(url)
        self.headers = dict(headers)
        self.body = body
        self.timeout = timeout
        self.greet = greet
        # A connection that was vetted for one key serves no other.
        self.peer = (self.target.scheme, self.target.netloc, headers.get("Authorization"), bool(greet))
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self._is_abandoned = False

    def run(self) -> Response:
        reused = connections.take(self.peer)
        connection = reused or connections.connect(self.target, self.timeout)
        try:
            connection.sock.settimeout(self.timeout)
            self._hold(connection.sock)
            if self.greet and not reused:
                self.greet(connection)
            response = self._send(connection)
            self._hold(None)
        except BaseException:
            connection.close()
            raise
        if connection.sock and response.status == 200:  # After an error, some servers hang up without saying so.
            connections.keep(self.peer, connection)
        else:
            connection.close()
        return response

    def abandon(self) -> None:
        with self._lock, suppress(OSError):
            self._is_abandoned = True
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)

    def _hold(self, opened: socket.socket | None) -> None:
        with self._lock:
            if self._is_abandoned:
                raise ConnectionAbortedError
            self._socket = opened

    def _send(self, connection: http.client.HTTPConnection) -> Response:
        method = "GET" if self.body is None else "POST"
        path = f"{self.target.path}?{self.target.query}" if self.target.query else self.target.path
        connection.request(method, path, self.body, self.headers)
        with connection.getresponse() as reply:
            data = reply.read(MAX_REPLY_BYTES)
            if reply.length or len(data) == MAX_REPLY_BYTES:
                raise ConnectionError("the reply broke off, or is too large")
            return Response(reply.status, reply.headers, data)
