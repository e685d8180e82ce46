"""An OpenAI-compatible server: its routes, its key, and the connections to it."""

import asyncio
import json
import os
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from offhand.core.config import Settings
from offhand.models import managed_proxy
from offhand.models.connections import Connection, Response
from offhand.models.refusals import PassingError

LISTING_SECONDS = 15


class Endpoint:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._address = urlsplit(settings.url)
        self._api_path = self._address.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self._root_path = self._api_path.removesuffix("/v1")
        self._idle: list[Connection] = []  # Reuse spares each request of a batch or a tool loop the handshakes.
        self._proxy_start: asyncio.Task[None] | None = None

    @property
    def api_url(self) -> str:
        return self._address._replace(path=self._api_path).geturl()

    async def list_models(self) -> Response:
        """Return the reply of the `models` route, and learn from it whether the address lacks its /v1."""
        response = await self.send("models")
        if response.status == 404:
            versioned = await self.send("/v1/models")
            if versioned.status == 200:
                self._api_path = f"{self._root_path}/v1"
                return versioned
        return response

    async def send(self, route: str, body: dict[str, Any] | None = None, seconds: float = 0) -> Response:
        """POST the body, or GET without one. A route that starts with a slash lies beside /v1, and others under it."""
        path = self._root_path + route if route.startswith("/") else f"{self._api_path}/{route}"
        if self._address.query:  # Such as Azure's api-version.
            path += f"?{self._address.query}"
        data = json.dumps(body).encode() if body else None
        seconds = seconds or min(self.settings.timeout, LISTING_SECONDS)
        connection = self._connection()
        try:
            response = await connection.request(path, data, seconds)
        except ConnectionRefusedError:
            await self._start_proxy()
            connection = self._connection()
            response = await connection.request(path, data, seconds)
        if response.status == 200:  # After an error, some servers hang up without saying so.
            self._idle.append(connection)
        return response

    def _connection(self) -> Connection:
        """Return the connection that was used last, or else a new one."""
        if self._idle and self._idle[-1].is_reusable():
            return self._idle.pop()
        self._idle.clear()
        master_key = managed_proxy.master_key(self.settings)
        vet = partial(managed_proxy.challenge, master_key) if master_key else None
        return Connection(self.settings.url, self.settings.api_key or master_key, vet)

    async def _start_proxy(self) -> None:
        """Start the managed proxy, once for all the requests that find it down."""
        if not managed_proxy.master_key(self.settings):
            origin = "DELEGATE_BASE_URL" if os.getenv("DELEGATE_BASE_URL") else "`base_url` in config.toml"
            raise PassingError(
                f"Nothing listens at {self.settings.url}. Start that server, correct {origin}, "
                "or run `offhand setup`. Until then, do the task yourself."
            )
        if not self._proxy_start or self._proxy_start.done():
            self._proxy_start = asyncio.create_task(managed_proxy.start())
        await asyncio.shield(self._proxy_start)
