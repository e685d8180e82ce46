"""Answer an event from Claude Code's mod, hooks/mod.js.

An error or a time-out leaves it without a reply, and the client then does what it would have done.
"""

import json
import os
from importlib import import_module
from pathlib import Path

from offhand.core.storage import read_text
from offhand.hooks import load_libraries
from offhand.hooks.event import Event
from offhand.project import consent

# Each event with its module here, which has a function of the event's name.
MODULES = {
    "off": "off",
    "refused": "limit",
    "explore": "explore",
    "start": "compacting",
    "threshold": "compacting",
    "measure": "compacting",
    "compact": "compacting",
}


def respond(event: Event) -> str | None:
    name = event.fields["event"]
    if name != "off" and not _is_wanted(event, name):  # A person who types /off is told what is missing.
        return None
    _take_servers_variables(event)
    load_libraries()
    reply = getattr(import_module(f"offhand.hooks.{MODULES[name]}"), name)(event)
    return json.dumps(reply) if reply else None


def _is_wanted(event: Event, name: str) -> bool:
    is_on = name == "start" or event.fields["server"]["isConnected"]  # At the start the server may not be there yet.
    return is_on and consent.covers(Path(event.folder), conversations=MODULES[name] == "compacting")


def _take_servers_variables(event: Event) -> None:
    """Set the variables of the server's registration, so that the same settings hold here."""
    from offhand.core.loose_json import dig, parse_json  # It loads `typing`, which most events can do without.

    file = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
    variables = dig(parse_json(read_text(file) or ""), "mcpServers", dig(event.fields, "server", "server"), "env")
    for name, value in (variables or {}).items():
        os.environ[name] = os.path.expandvars(value)
