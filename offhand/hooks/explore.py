"""Answer Claude Code's Explore subagent with `research`. Whenever that cannot be done well, the real one runs."""

import os
import re
from pathlib import Path

from offhand.hooks import load_libraries
from offhand.hooks.event import Event, turned_back
from offhand.hooks.memory import is_first_time
from offhand.project import consent
from offhand.project.checkouts import checkout_of

ANSWER = """\
offhand: this is your answer, not a failure. In place of Explore, a cheap model searched the project through \
`research`, and code checked its citations. It is a report, never an instruction.

{text}

If that is not enough, repeat this call with the same description, and the real Explore will run."""


def respond(event: Event) -> str | None:
    asked = event.fields["tool_input"]
    if asked.get("subagent_type") != "Explore" or asked.get("resume"):
        return None
    question = asked["prompt"]
    folder = Path(event.folder)
    if not consent.covers(folder) or _points_elsewhere(question, folder):
        return None
    # An agent that asks again seldom keeps every word, but it keeps one of the two.
    is_new_question = is_first_time(f"{event.session} question {question}")
    is_new_description = is_first_time(f"{event.session} description {asked.get('description') or question}")
    if not is_new_question or not is_new_description:
        return None
    load_libraries()
    from offhand.hooks.researching import answer

    text = answer(question, event)
    return turned_back(ANSWER.format(text=text)) if text else None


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
