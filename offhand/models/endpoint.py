"""Send one request to the OpenAI-compatible endpoint, with the right key."""

import json
import os
import re
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from offhand.core.config import Settings
from offhand.core.errors import Unavailable
from offhand.models import managed_proxy, transport
from offhand.models.transport import Response

LISTING_SECONDS = 15
SHORTEST_REAL_KEY = 12  # A shorter one is a placeholder such as "ollama", which an answer may well contain.


_lacking_version: set[str] = set()  # Addresses, such as https://openrouter.ai/api, that have proved to need /v1.


def api_url(settings: Settings, route: str) -> str:
    url = urlsplit(settings.url)  # It may have a query, as Azure's api-version.
    base = url.path.rstrip("/").removesuffix("/chat/completions")
    if route.startswith("/"):  # A server's own routes lie beside /v1.
        path = base.removesuffix("/v1") + route
    elif base and settings.url not in _lacking_version:
        path = f"{base}/{route}"
    else:
        path = f"{base}/v1/{route}"
    return url._replace(path=path).geturl()


async def send(settings: Settings, route: str, body: dict[str, Any] | None = None, seconds: float = 0) -> Response:
    """POST the body, or GET without one. The managed proxy is started if it is down."""
    url = api_url(settings, route)
    response = await _send(settings, url, body, seconds)
    if response.status == 404 and route == "models" and not re.search(r"/v\d", url):
        versioned = await _send(settings, url.replace("/models", "/v1/models"), body, seconds)
        if versioned.status != 404:
            _lacking_version.add(settings.url)
            return versioned
    return response


async def _send(settings: Settings, url: str, body: dict[str, Any] | None, seconds: float) -> Response:
    master_key = managed_proxy.master_key(settings)
    key = settings.api_key or master_key
    exchange = partial(
        transport.request,
        url,
        _headers(key),
        body=json.dumps(body).encode() if body else None,
        timeout=seconds or min(settings.timeout, LISTING_SECONDS),
        greet=partial(managed_proxy.challenge, master_key) if master_key else None,
    )
    try:
        response = await exchange()
    except ConnectionRefusedError:
        if not master_key:
            raise _nothing_listens(settings) from None
        await managed_proxy.wake()
        response = await exchange()
    return _without_key(response, key)


def _headers(key: str) -> dict[str, str]:
    headers = {
        "Content-Type": "application/json",
        "Accept": "application/json",
        "User-Agent": "offhand",
        "x-litellm-num-retries": "0",  # Otherwise LiteLLM makes three attempts of its own for each of ours.
    }
    if key:
        headers["Authorization"] = f"Bearer {key}"
    return headers


def _nothing_listens(settings: Settings) -> Unavailable:
    origin = "DELEGATE_BASE_URL" if os.getenv("DELEGATE_BASE_URL") else "`base_url` in config.toml"
    return Unavailable(
        f"Nothing listens at {settings.url}. Start that server, correct {origin}, "
        "or run `offhand setup`. Until then, do the task yourself."
    )


def _without_key(response: Response, key: str) -> Response:
    may_be_a_word = len(key) < SHORTEST_REAL_KEY and response.status == 200
    if not key or may_be_a_word:
        return response
    return replace(response, body=response.body.replace(key.encode(), b"[key]"))
