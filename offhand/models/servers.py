"""Ask a server that the user runs what OpenAI's API does not tell: its real window, slots and abilities."""

import asyncio
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.core.loose_json import dig, parse_json, whole_number
from offhand.models import endpoint
from offhand.models.vendors import Fields

ANY_MODEL = "*"
SMALLEST_DEFAULT_WINDOW = 4096
LOAD_SECONDS = 300
_TEMPLATE_SWITCH = {"chat_template_kwargs": {"enable_thinking": False}}


@dataclass(frozen=True)
class Product:
    name: str
    wider_window: str  # The setting to change.
    thinking_off: Fields = field(default_factory=dict, compare=False)
    cuts_input: bool = False  # It answers an overlong prompt from a part of it.


OLLAMA = Product("Ollama", "OLLAMA_CONTEXT_LENGTH", {"reasoning_effort": "none"}, cuts_input=True)
LM_STUDIO = Product("LM Studio", "the model's Context Length", cuts_input=True)
LLAMA_CPP = Product("llama.cpp", "--ctx-size", _TEMPLATE_SWITCH)
VLLM = Product("vLLM", "--max-model-len", _TEMPLATE_SWITCH)


@dataclass(frozen=True)
class Served:
    """What a server says of one model. Zero and None mean that it does not say."""

    product: Product
    address: Settings = field(compare=False)  # With the key that it takes.
    name: str
    window: int = 0
    slots: int = 0
    tools: bool | None = None
    chats: bool = True  # False for an embedding model.
    loaded: bool = True
    billions: float = 0  # Of parameters.
    relayed_to: str = ""  # The host that really runs it.


async def ask(address: Settings) -> dict[str, Served]:
    """By name. Empty for a server of any other kind."""
    routes = ("/api/tags", "/props", "/api/v1/models")
    tags, properties, downloads = await asyncio.gather(*(_json(address, route) for route in routes))
    if lm_studio := _lm_studio(address, downloads):
        return lm_studio
    if dig(properties, "total_slots"):  # Before Ollama, since llama.cpp imitates its list.
        return {ANY_MODEL: await _llama_cpp(address, properties)}
    if rows(tags, "models", "name"):
        return _ollama(address, tags, await _json(address, "/api/ps"))
    return {}


def address_at(url: str) -> Settings:
    """With a stand-in key, so that the proxy's own is never sent there."""
    return Settings(base_url=url, api_key="none", timeout=3)


def vllm(address: Settings, listing: list[dict[str, Any]]) -> dict[str, Served]:
    return {row["id"]: Served(VLLM, address, row["id"], whole_number(row.get("max_model_len"))) for row in listing}


def find(served: dict[str, Served], name: str) -> Served | None:
    return served.get(name) or served.get(f"{name}:latest") or served.get(ANY_MODEL)


async def load(model: Served) -> None:
    """Only a loaded model tells its window. It has to be loaded for the work in any case."""
    if model.product is OLLAMA:
        await _json(model.address, "/api/generate", {"model": model.name}, LOAD_SECONDS)
    else:
        greeting = {"model": model.name, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
        await _json(model.address, "chat/completions", greeting, LOAD_SECONDS)


async def with_abilities(model: Served) -> Served:
    """Older releases of Ollama tell these for one model at a time."""
    if model.product is not OLLAMA or model.tools is not None:
        return model
    shown = await _json(model.address, "/api/show", {"model": model.name}, endpoint.LISTING_SECONDS)
    return _with_capabilities(model, dig(shown, "capabilities"))


async def _json(address: Settings, route: str, body: dict[str, Any] | None = None, seconds: float = 0) -> Any:
    with suppress(OSError, DelegateError):  # A server that is down will say so when it is given work.
        response = await endpoint.send(address, route, body, seconds)
        if response.status == 200:
            return parse_json(response.body)
    return None


def rows(data: Any, key: str, name_key: str) -> list[dict[str, Any]]:
    """The entries of a list that have a name."""
    entries = dig(data, key)
    if not isinstance(entries, list):
        return []
    return [row for row in entries if isinstance(dig(row, name_key), str)]


def _ollama(address: Settings, tags: Any, running: Any) -> dict[str, Served]:
    windows = {row["name"]: whole_number(row.get("context_length")) for row in rows(running, "models", "name")}
    # Its API does not tell. The variable is the server's own, and often set for the whole session.
    parallel = os.getenv("OLLAMA_NUM_PARALLEL", "")
    slots = max(int(parallel), 1) if parallel.isdecimal() else 1
    served = {}
    for row in rows(tags, "models", "name"):
        name = row["name"]
        billions = _billions(dig(row, "details", "parameter_size"))
        model = Served(OLLAMA, address, name, windows.get(name, 0), slots, loaded=name in windows, billions=billions)
        if relay := row.get("remote_host"):
            model = Served(OLLAMA, address, name, relayed_to=urlsplit(str(relay)).hostname or str(relay))
        served[name] = _with_capabilities(model, row.get("capabilities"))
    return served


def _with_capabilities(model: Served, capabilities: Any) -> Served:
    if not isinstance(capabilities, list):
        return model
    return replace(model, tools="tools" in capabilities, chats="completion" in capabilities)


async def _llama_cpp(address: Settings, properties: Any) -> Served:
    window = whole_number(dig(properties, "default_generation_settings", "n_ctx"))
    if not window:
        window = whole_number(dig(await _json(address, "models"), "data", 0, "meta", "n_ctx"))
    slots = whole_number(properties["total_slots"])
    return Served(LLAMA_CPP, address, ANY_MODEL, window, slots, dig(properties, "chat_template_caps", "supports_tools"))


def _lm_studio(address: Settings, downloads: Any) -> dict[str, Served]:
    served = {}
    for row in rows(downloads, "models", "key"):
        settings = dig(row, "loaded_instances", 0, "config")
        served[row["key"]] = Served(
            LM_STUDIO,
            address,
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
    """From a size such as "8.2B". One in millions counts as nothing."""
    stated = re.match(r"(\d+(?:\.\d+)?)B", str(size))
    return float(stated[1]) if stated else 0
