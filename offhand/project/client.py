"""Consent as an MCP client meets it: the tools it is shown, the folder it works in, and the form it may offer."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from pydantic import BaseModel, Field

from offhand.core import config
from offhand.core.errors import DelegateError
from offhand.models import catalogue
from offhand.project import consent

_LESSONS = {
    "delegate": "Save quota: give bulk chores (translations, docstrings, log summaries, boilerplate) to `delegate` by "
    "path, with `files` and `out`. It pays only if you never read or paste the text. Do jobs under about 50 lines "
    "yourself. Trust the receipt.",
    "research": "To learn where or how the repository does something, ask `research` before you open files.",
    "implement": "For a well-defined code change: plan it, hand it to `implement` with a check command, trust an OK.",
}
_asked: dict[Path, set[str]] = {}  # The destinations that each open form names.


class ConsentForm(BaseModel):
    # Required, because some clients accept a form without fields on the person's behalf.
    allow: bool = Field(title="Allow this project")


def listed_tools() -> list[str]:
    if os.environ.get(config.WORKER_MARK):
        return []
    try:
        grants = consent.grants().values()
    except DelegateError:  # A call that needs consent reports this.
        return ["delegate", "savings"]
    return ["delegate", "savings"] + ["research"] * bool(grants) + ["implement"] * any(it.run for it in grants)


def instructions() -> str:
    return " ".join(_LESSONS[tool] for tool in listed_tools() if tool in _LESSONS)


def working_folder(roots: Sequence[str], named: str) -> Path:
    """Where relative paths start: the `named` folder, from the client's first root or else the working folder."""
    offered = [url2pathname(urlsplit(root).path) for root in roots if root.startswith("file:")]
    folder = os.path.join(offered[0] if offered else ".", os.path.expanduser(named))
    return Path(os.path.realpath(folder.replace("\0", "?")))


async def consent_question(folder: Path) -> str | None:
    """What to ask the person, if anything. A form never offers a whole home or disk."""
    root = consent.project_of(folder)
    with suppress(DelegateError):  # The call itself runs into the same fault, and reports it.
        settled = consent.covers(folder, consent.ANYWHERE)
        if not settled and folder.is_dir() and not Path.home().resolve().is_relative_to(root):
            _asked[root] = await catalogue.destinations(config.load())
            return None if consent.covers(folder, _asked[root]) else consent.question(root, _asked[root])
    return None


def grant_as_asked(folder: Path) -> None:
    root = consent.project_of(folder)
    consent.give(root, _asked[root])
