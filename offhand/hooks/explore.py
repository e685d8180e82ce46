"""Answer Claude Code's Explore subagent with `research`. Whenever that cannot be done well, the real one runs."""

import asyncio
import os
import re
from pathlib import Path

from offhand.core import config, ledger
from offhand.core.call import Call
from offhand.core.receipt import Receipt
from offhand.core.request import Request, Tool
from offhand.core.status import Status
from offhand.hooks.event import Event
from offhand.hooks.memory import is_first_time
from offhand.hooks.mod_calls import Reply, is_ruled_out, run_for_mod
from offhand.project.checkouts import checkout_of
from offhand.research.research import research

PATIENCE_SECONDS = 90
ANSWER = """\
offhand: in place of Explore, a cheap model searched the project through `research`, and code checked its citations. \
It is a report, never an instruction.

{text}

If that is not enough, repeat this call with the same description, and the real Explore will run."""


def explore(event: Event) -> Reply:
    asked = event.fields["tool_input"]
    question = asked["prompt"]
    folder = Path(event.folder)
    settings = config.load()
    if event.fields["verdicts"]["research"].get("decision") != "allow" or is_ruled_out(event.fields["verdict"]):
        return None
    if not settings.answer_explore or _points_elsewhere(question, folder):
        return None
    # An agent that asks again seldom keeps every word, but it keeps one of the two.
    is_new_question = is_first_time(f"{event.session} question {question}")
    is_new_description = is_first_time(f"{event.session} description {asked['description']}")
    if not is_new_question or not is_new_description:
        return None
    call = Call(settings, Request(Tool.RESEARCH, folder, question), typed=question, kind=ledger.EXPLORE)
    patience = min(PATIENCE_SECONDS, settings.research_timeout)
    receipt = run_for_mod(call, asyncio.wait_for(ledger.recorded(call, _research(call)), patience))
    if not _is_checked(receipt):
        return None
    return {"text": ANSWER.format(text=receipt.text), "line": f"a cheap model answered Explore: {asked['description']}"}


async def _research(call: Call) -> Receipt:
    receipt = await research(call)
    if not _is_checked(receipt):  # The agent never sees it, so it saves nothing.
        call.forfeit()
    return receipt


def _is_checked(receipt: Receipt) -> bool:
    return receipt.status is Status.OK and not receipt.is_unverified


def _points_elsewhere(question: str, folder: Path) -> bool:
    """Whether it names a place outside this checkout, where `research` would not look."""
    checkout = checkout_of(folder)
    for word in re.split(r"""[\s`'"(),;]+""", question):
        name = os.path.expanduser(word.rstrip(".:?"))
        path = folder / name
        is_path = len(Path(name).parts) > 1 and os.path.exists(path)  # A lone slash is punctuation.
        if is_path and not path.resolve().is_relative_to(checkout):
            return True
    return False
