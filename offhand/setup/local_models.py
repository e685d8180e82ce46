"""Find a model server on this machine, and choose among its models."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from offhand.core.config import ALIASES
from offhand.core.errors import DelegateError
from offhand.models import connections, context_window, servers
from offhand.models.model import Model
from offhand.models.model_client import ModelClient
from offhand.setup import providers
from offhand.setup.providers import Deployment

AGENT_WINDOW = 16_384  # What a tool loop needs to hold its rules, a few files and a check's output.


def usual_addresses() -> list[str]:
    named = os.getenv("OLLAMA_HOST", "").strip().replace("0.0.0.0", "127.0.0.1")
    url = named if "://" in named else f"http://{named}"
    if connections.is_loopback(url):
        return [url, *providers.LOCAL_SERVERS]
    return list(providers.LOCAL_SERVERS)


def deployments(urls: Sequence[str], wanted: str = "") -> list[Deployment]:
    """Return all five aliases on the best or the `wanted` chat model of the first server that has one."""
    for url in urls:
        server = ModelClient(servers.address_at(url))
        with suppress(DelegateError):
            model = asyncio.run(_choose(server, wanted))
            if model:
                _warn_of_shortcomings(model)
                base = server.endpoint.api_url
                return [providers.free_deployment(alias, f"openai/{model.id}", base, model.window) for alias in ALIASES]
    return []


async def _choose(server: ModelClient, wanted: str) -> Model | None:
    listing = await server.listing()
    models = [await _with_abilities(model) for model in listing.models.values() if model.is_local]
    usable = [model for model in models if _chats(model)]
    if wanted:
        usable = [model for model in usable if wanted in (model.id, model.id.removesuffix(":latest"))]
    if not usable:
        return None
    best = max(usable, key=_merit)
    return replace(await server.loaded(best), served=best.served)


async def _with_abilities(model: Model) -> Model:
    if not model.served:
        return model
    return replace(model, served=await servers.with_abilities(model.served))


def _chats(model: Model) -> bool:
    if model.served and not model.served.chats:
        return False
    return "embed" not in model.id.lower()


def _merit(model: Model) -> tuple[bool, bool, float]:
    """Return a sort key that prefers a model that uses tools, then one that is loaded, then the largest."""
    if not model.served:
        return False, False, 0
    return bool(model.served.tools), model.served.loaded, model.served.billions


def _warn_of_shortcomings(model: Model) -> None:
    if model.served and model.served.tools is False:
        print(
            f"{model.id} cannot use tools, so it serves `delegate`, but not `research` or `implement`. "
            "Download a model that can, and run setup again with --local URL."
        )
    if 0 < model.window < AGENT_WINDOW:
        print(
            f"{model.id} has a window of {model.window:,} tokens. `delegate` works in parts, but `research` and "
            f"`implement` need {AGENT_WINDOW:,} or more{context_window.advice(model)}."
        )
