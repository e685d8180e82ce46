"""Which projects a person has allowed. The record lies outside every project."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from offhand.core.config import read_text
from offhand.core.errors import DelegateError
from offhand.core.storage import config_dir, replace_file
from offhand.models.catalogue import LOCAL

ANYWHERE = {"any hosted model"}
_RUNNING = (
    " Commands chosen by the agent and by a cheap model will run on a copy of it, and any program that you configure"
    " as a worker or reviewer will read that copy."
)


class NeedsConsent(DelegateError):
    """Its message starts with CONSENT, and says what a person should do."""


@dataclass(frozen=True)
class Grant:
    hosted: bool  # The person was told that text leaves this machine.
    run: bool = False


def consent_file() -> Path:
    return config_dir() / "consent.json"


def grants() -> dict[Path, Grant]:
    try:
        projects = json.loads(read_text(consent_file()) or '{"projects": {}}')["projects"]
        found = {Path(root): Grant(it.get("hosted") is True, it.get("run") is True) for root, it in projects.items()}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise DelegateError(f"{consent_file()} is damaged ({error}). Mend it, or delete it and allow again.") from None
    return {root: grant for root, grant in found.items() if root.is_absolute()}


def record(root: Path, grant: Grant | None) -> None:
    """Store a person's answer; None revokes."""
    projects = {str(path): vars(each) for path, each in (grants() | {root: grant}).items() if each}
    replace_file(consent_file(), json.dumps({"v": 1, "projects": projects}, indent=2).encode() + b"\n")


def _checkouts(root: Path) -> list[Path]:
    """A repository and its worktrees, as the repository lists them: any folder could claim to be one."""
    found = [root]
    for pointer in root.glob(".git/worktrees/*/gitdir"):
        with suppress(OSError, ValueError):
            link = (pointer.parent / pointer.read_text().strip()).resolve()
            if (link.parent / link.read_text().removeprefix("gitdir:").strip()).resolve() == pointer.parent.resolve():
                found.append(link.parent)
    return found


def checkout_of(folder: Path) -> Path:
    """The top of the checkout around a folder, or the folder itself. A home under git is not one project."""
    tops = (each for each in (folder, *folder.parents) if (each / ".git").exists() and each != Path.home())
    return next(tops, folder)


def project_of(folder: Path) -> Path:
    """What consent for this folder is recorded under: the main checkout of its repository."""
    top = checkout_of(folder)
    with suppress(OSError, ValueError, IndexError):
        main = (top / (top / ".git").read_text().removeprefix("gitdir:").strip()).resolve().parents[2]
        if top in _checkouts(main):
            return main
    return top


def allowed(destinations: Collection[str] = (), run: bool = False) -> dict[Path, Path]:
    """Each checkout whose consent covers these destinations, with its project."""
    hosted = any(each != LOCAL for each in destinations)
    valid = [root.resolve() for root, grant in grants().items() if grant.hosted >= hosted and grant.run >= run]
    return {checkout: root for root in valid for checkout in _checkouts(root)}


def covers(folder: Path, destinations: Collection[str] = (), run: bool = False) -> bool:
    return any(map(folder.is_relative_to, allowed(destinations, run)))


def question(root: Path, destinations: Collection[str], run: bool = False) -> str:
    return (
        f"Allow offhand to use {root}? Text from its files (never secret files) will go to models at: "
        f"{', '.join(sorted(destinations))}. Files there will be written without a further prompt; `offhand undo` "
        "takes a job back." + _RUNNING * run
    )


def give(root: Path, destinations: Collection[str], run: bool = False) -> None:
    hosted = any(each != LOCAL for each in destinations)
    before = grants().get(root)
    # Consent to run commands carries over only while the text goes no further than it did.
    kept = before is not None and before.run and before.hosted >= hosted
    record(root, Grant(hosted, run or kept))


def require(folder: Path, destinations: Collection[str], run: bool = False) -> None:
    if covers(folder, destinations, run):
        return
    why = "was allowed only while every model was local" if covers(folder, (), run) else "has not been allowed"
    root = project_of(folder)
    raise NeedsConsent(
        f"CONSENT needed: {root} {why}{' for running commands' * run}. A person must run "
        f"`offhand allow{' --run' * run}` in a terminal in that folder; an agent cannot grant it. Then try again."
    )
