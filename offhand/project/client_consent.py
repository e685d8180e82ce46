"""Consent as an MCP client meets it: the tools it is shown, the folder it works in, and the form it may offer."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel, Field

from offhand.core import config, paths
from offhand.core.errors import DelegateError
from offhand.core.request import Tool
from offhand.project import consent
from offhand.project.checkouts import checkout_of, project_of

_destinations_asked: dict[Path, set[str]] = {}  # What each project's open form names.


class ConsentForm(BaseModel):
    # Required, because some clients accept a form without fields on the person's behalf.
    allow: bool = Field(title="Allow this project")


def listed_tools() -> list[Tool]:
    """Return the tools to show a client."""
    # An opt-in tool costs the agent tokens in every request, so it is listed only once some project allows it.
    if os.environ.get(config.WORKER_MARK):
        return []
    tools = [Tool.DELEGATE, Tool.SAVINGS]
    try:
        grants = consent.grants().values()
    except DelegateError:  # A call that needs consent reports this.
        return tools
    if grants:
        tools.append(Tool.RESEARCH)
    if any(grant.run for grant in grants):
        tools.append(Tool.IMPLEMENT)
    return tools


def working_folder(roots: Sequence[str], named: str, checkout: str) -> Path:
    """Return where relative paths start: the `named` folder, from the client's first root or the working folder.

    `checkout` is where the caller works. It takes their place if it lies in another checkout, as a subagent's may.
    """
    folders = [paths.of_uri(root) for root in roots if root.startswith("file:")]
    start = _folder(folders[0] if folders else ".", "")
    callers = _folder(start, checkout)
    return _folder(start if checkout_of(callers) == checkout_of(start) else callers, named)


def _folder(start: str | Path, named: str) -> Path:
    return paths.real(Path(os.path.join(start, os.path.expanduser(named)).replace("\0", "?")))


def require_known_checkout(folder: Path, client: str, arguments: Mapping[str, object]) -> None:
    """Raise if the caller may be a subagent of Claude Code's in its own worktree, and has not said where it works."""
    is_placed = arguments.get("job") or any(os.path.isabs(str(arguments.get(name))) for name in ("checkout", "dir"))
    if client == "claude-code" and not is_placed and any(project_of(folder).glob(".claude/worktrees/agent-*")):
        raise DelegateError(
            "A subagent has its own worktree of this project, and offhand cannot tell who is calling, so nothing was "
            "done. Call again, and add the argument `checkout`: the absolute path of your working directory."
        )


async def consent_question(folder: Path) -> str | None:
    """Return the question for a consent form, if one is needed. A form never offers a whole home or disk."""
    from offhand.models.model_client import ModelClient  # The server starts without the models.

    root = project_of(folder)
    if not folder.is_dir() or Path.home().resolve().is_relative_to(root):
        return None
    try:
        if consent.covers(folder, consent.ANYWHERE):
            return None
        destinations = await ModelClient(config.load()).destinations()
    except DelegateError:  # The call itself runs into the same fault, and reports it.
        return None
    if consent.covers(folder, destinations):
        return None
    _destinations_asked[root] = destinations
    return consent.question(root, destinations, consent.Grant())


def grant_as_asked(folder: Path) -> None:
    root = project_of(folder)
    consent.give(root, _destinations_asked[root])
