"""The words of each hint, with the call ready to make. There are none for a tool that would not work here."""

import json
from pathlib import Path

from offhand.hooks import load_libraries
from offhand.hooks.event import Event
from offhand.project import consent
from offhand.project.checkouts import checkout_of

RESEARCH = (
    "offhand: still exploring? One call can replace the next several turns, and its citations are checked: "
    'research(question="WHAT YOU NEED TO KNOW").'
)
NEXT_ROUND = (
    "offhand: another edit-and-check round has started. A cheap worker can loop until the check passes: "
    'implement(task="WHAT IS LEFT TO DO", {arguments}). Trust an OK.'
)
PLAN_APPROVED = (
    "offhand: hand each well-defined step of this plan to a cheap worker: "
    'implement(task="THE STEP, IN FULL", {arguments}). Trust an OK.'
)
UNKNOWN_CHECK = "THE TEST COMMAND"


def research(event: Event) -> str | None:
    return RESEARCH if _is_usable("research", event, run=False) else None


def implement(event: Event, check: str | None, is_plan: bool) -> str | None:
    if not _is_usable("implement", event, run=True):
        return None
    arguments = f"check={_quoted(check or UNKNOWN_CHECK)}"
    folder = Path(event.folder)
    if folder != checkout_of(folder):  # The agent's commands run there.
        arguments += f", dir={_quoted(event.folder)}"
    template = PLAN_APPROVED if is_plan else NEXT_ROUND
    return template.format(arguments=arguments)


def _is_usable(tool: str, event: Event, run: bool) -> bool:
    if not consent.covers(Path(event.folder), run=run):
        return False
    load_libraries()
    from offhand.hooks.usable import is_usable

    return is_usable(tool, event)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
