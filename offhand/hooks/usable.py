"""Whether a tool would work for this agent now, as far as that can be told without asking a model."""

import asyncio
from pathlib import Path

from offhand.core import config
from offhand.core.budget import Budget
from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.core.request import Tool
from offhand.hooks.event import Event
from offhand.models import managed_proxy
from offhand.models.model import Model
from offhand.models.model_client import ModelClient
from offhand.project.checkouts import checkout_of, project_of
from offhand.project.deny_rules import denied_tools
from offhand.project.rules import open_project
from offhand.sandbox import isolation

ENDPOINT_SECONDS = 2
_SERVERS = ("mcp__offhand", "mcp__plugin_offhand_offhand")


def is_usable(tool: str, event: Event) -> bool:
    folder = Path(event.folder)
    try:
        settings = config.load()
        if _is_denied(tool, event):
            return False
        if tool == Tool.RESEARCH:
            return _has_models(settings, folder)
        Budget.for_job(settings, spent=0).require()
        return isolation.is_installed(settings) and (bool(settings.chain) or _has_models(settings, folder))
    except (DelegateError, TimeoutError):
        return False


def _is_denied(tool: str, event: Event) -> bool:
    """Return whether the person has told Claude Code never to call this tool."""
    if event.client == "codex":
        return False
    rules = {server + ending for server in _SERVERS for ending in ("", "__*", f"__{tool}")}
    folder = Path(event.folder)
    return bool(rules & denied_tools({folder, checkout_of(folder), project_of(folder)}))


def _has_models(settings: Settings, folder: Path) -> bool:
    if managed_proxy.master_key(settings):  # It starts when a call needs it, and a hint must not start it.
        return True
    return bool(asyncio.run(asyncio.wait_for(_served(settings, folder), ENDPOINT_SECONDS)))


async def _served(settings: Settings, folder: Path) -> list[Model]:
    await open_project(settings, folder)  # Consent may not reach as far as these models.
    listing = await ModelClient(settings).listing()
    return listing.choices
