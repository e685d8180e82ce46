"""Read a client's event, and print what the hook has to say. Installed scripts import `run` from here."""

import os
import sys
from importlib import import_module

from offhand.core.names import WORKER_MARK
from offhand.hooks.event import Event
from offhand.hooks.installed import HOOKS, is_in_claude_settings


def run(hook: str, client: str) -> None:
    if os.environ.get(WORKER_MARK):
        return
    if client == "plugin" and is_in_claude_settings(hook):  # Setup's copy speaks for both.
        return
    event = Event(client, sys.stdin.buffer.read())
    output = import_module(f"offhand.hooks.{HOOKS[hook]}").respond(event)
    if output:
        print(output, flush=True)
