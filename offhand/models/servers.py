"""Ask a server that the user runs what OpenAI's API does not tell: its real window, slots and abilities."""

import asyncio
import os
import re
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.core.loose_json import dig, whole_number
from offhand.models.connections import is_loopback
from offhand.models.endpoint import LISTING_SECONDS, Endpoint
from offhand.models.vendors import Fields

ANY_MODEL = "*"
LOAD_SECONDS = 300
_TEMPLATE_SWITCH = {"chat_template_kwargs": {"enable_thinking": False}}


@dataclass(frozen=True)
class ServerProduct:
    name: str
    wider_window: str  # The setting to change.
    thinking_off: Fields
    cuts_input: bool = False  # It answers an overlong prompt from a part of it.


OLLAMA = ServerProduct("Ollama", "OLLAMA_CONTEXT_LENGTH", {"reasoning_effort": "none"}, cuts_input=True)
LM_STUDIO = ServerProduct("LM Studio", "the model's Context Length", {}, cuts_input=True)
LLAMA_CPP = ServerProduct("llama.cpp", "--ctx-size", _TEMPLATE_SWITCH)
VLLM = ServerProduct("vLLM", "--max-model-len", _TEMPLATE_SWITCH)


@dataclass(frozen=True)
class Served:
    """What a server says of one model. Zero and None mean that it does not say."""

    product: ServerProduct
    endpoint: Endpoint
    name: str
    window: int = 0
    slots: int = 0
    tools: bool | None = None
    chats: bool = True  # False for an embedding model.
    loaded: bool = True
    billions: float = 0  # Of parameters.
    relayed_to: str = ""  # The host that really runs it.


async def ask(endpoint: Endpoint, listed: Any) -> dict[str, Served]:
    """Return a server's models by name, given its /v1/models. Empty for a server of any other kind."""
    owner = dig(listed, "data", 0, "owned_by")
    if owner == "vllm":
        entries = rows(listed, "data", "id")
        return {row["id"]: Served(VLLM, endpoint, row["id"], whole_number(row.get("max_model_len"))) for row in entries}
    if not may_be_self_run(endpoint.settings.url) and owner not in ("library", "llamacpp"):
        return {}
    routes = ("/api/tags", "/props", "/api/v1/models")
    tags, properties, downloads = await asyncio.gather(*(_json(endpoint, route) for route in routes))
    if dig(properties, "total_slots"):  # Before Ollama, since llama.cpp imitates its list.
        return {ANY_MODEL: _llama_cpp(endpoint, properties, listed)}
    if lm_studio := _lm_studio(endpoint, downloads):
        return lm_studio
    if rows(tags, "models", "name"):
        return _ollama(endpoint, tags, await _json(endpoint, "/api/ps"))
    return {}


async def ask_at(url: str) -> dict[str, Served]:
    """Return the models of a server that is not the endpoint."""
    endpoint = Endpoint(address_at(url))
    return await ask(endpoint, await _json(endpoint, "models"))


def address_at(url: str) -> Settings:
    """Return settings for a server, with a placeholder key so that the proxy's own is never sent there."""
    return Settings(base_url=url, api_key="none", timeout=3)


def may_be_self_run(url: str) -> bool:
    return url.startswith("http://") or is_loopback(url)


def find(served: dict[str, Served], name: str) -> Served | None:
    return served.get(name) or served.get(f"{name}:latest") or served.get(ANY_MODEL)


async def load(model: Served) -> None:
    """Make the server load a model."""
    if model.product is OLLAMA:
        await _json(model.endpoint, "/api/generate", {"model": model.name}, LOAD_SECONDS)
    else:
        greeting = {"model": model.name, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
        await _json(model.endpoint, "chat/completions", greeting, LOAD_SECONDS)


async def with_abilities(model: Served) -> Served:
    """Return the model with `tools` and `chats`, which Ollama may tell only for one model at a time."""
    if model.product is not OLLAMA or model.tools is not None:
        return model
    shown = await _json(model.endpoint, "/api/show", {"model": model.name}, LISTING_SECONDS)
    return _with_capabilities(model, dig(shown, "capabilities"))


async def _json(endpoint: Endpoint, route: str, body: dict[str, Any] | None = None, seconds: float = 0) -> Any:
    try:
        response = await endpoint.send(route, body, seconds)
    except (OSError, DelegateError):  # A server that is down will say so when it is given work.
        return None
    return response.json()


def rows(data: Any, key: str, name_key: str) -> list[dict[str, Any]]:
    """Return the entries of a list that have a name."""
    entries = dig(data, key)
    if not isinstance(entries, list):
        return []
    return [row for row in entries if isinstance(dig(row, name_key), str)]


def _ollama(endpoint: Endpoint, tags: Any, running: Any) -> dict[str, Served]:
    windows = {row["name"]: whole_number(row.get("context_length")) for row in rows(running, "models", "name")}
    # Its API does not tell. The variable is the server's own, and often set for the whole session.
    parallel = os.getenv("OLLAMA_NUM_PARALLEL", "")
    slots = max(int(parallel), 1) if parallel.isdecimal() else 1
    served = {}
    for row in rows(tags, "models", "name"):
        name = row["name"]
        billions = _billions(dig(row, "details", "parameter_size"))
        model = Served(OLLAMA, endpoint, name, windows.get(name, 0), slots, loaded=name in windows, billions=billions)
        if relay := row.get("remote_host"):
            model = Served(OLLAMA, endpoint, name, relayed_to=urlsplit(str(relay)).hostname or str(relay))
        served[name] = _with_capabilities(model, row.get("capabilities"))
    return served


def _with_capabilities(model: Served, capabilities: Any) -> Served:
    if not isinstance(capabilities, list):
        return model
    return replace(model, tools="tools" in capabilities, chats="completion" in capabilities)


def _llama_cpp(endpoint: Endpoint, properties: Any, listed: Any) -> Served:
    of_a_slot = dig(properties, "default_generation_settings", "n_ctx")
    window = whole_number(of_a_slot, dig(listed, "data", 0, "meta", "n_ctx"))
    slots = whole_number(properties["total_slots"])
    tools = dig(properties, "chat_template_caps", "supports_tools")
    return Served(LLAMA_CPP, endpoint, ANY_MODEL, window, slots, tools)


def _lm_studio(endpoint: Endpoint, downloads: Any) -> dict[str, Served]:
    served = {}
    for row in rows(downloads, "models", "key"):
        settings = dig(row, "loaded_instances", 0, "config")
        served[row["key"]] = Served(
            LM_STUDIO,
            endpoint,
            row["key"],
            window=whole_number(dig(settings, "context_length")),
            slots=whole_number(dig(settings, "parallel")),
            tools=dig(row, "capabilities", "trained_for_tool_use") or None,  # It offers tools to the others too.
            chats=row.get("type") != "embedding",
            loaded=settings is not None,
            billions=_billions(row.get("params_string")),
        )
    return served


def _billions(size: Any) -> float:
    """Return the billions in a size such as "8.2B". One in millions counts as nothing."""
    stated = re.match(r"(\d+(?:\.\d+)?)B", str(size))
    return float(stated[1]) if stated else 0
