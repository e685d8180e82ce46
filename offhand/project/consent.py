"""Which projects a person has allowed. The record lies outside every project."""

import json
from collections.abc import Collection
from pathlib import Path
from types import SimpleNamespace

from offhand.core.errors import DelegateError, NeedsConsent
from offhand.core.names import LOCAL
from offhand.core.storage import config_dir, read_text, replace_file
from offhand.project.checkouts import project_of, with_worktrees

ANYWHERE = {"any hosted model"}


class Grant(SimpleNamespace):  # A dataclass would take the hooks too long to import.
    hosted: bool  # The person was told that text leaves this machine.
    run: bool  # Commands may run on a copy of the project.

    def __init__(self, hosted: bool, run: bool = False) -> None:
        super().__init__(hosted=hosted, run=run)

    def includes(self, other: "Grant") -> bool:
        return (self.hosted or not other.hosted) and (self.run or not other.run)


def consent_file() -> Path:
    return config_dir() / "consent.json"


def grants() -> dict[Path, Grant]:
    """Read what each project has been allowed."""
    text = read_text(consent_file())
    if not text:
        return {}
    found = {}
    try:
        for root, stored in json.loads(text)["projects"].items():
            if Path(root).is_absolute():
                found[Path(root)] = Grant(hosted=stored.get("hosted") is True, run=stored.get("run") is True)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise DelegateError(f"{consent_file()} is damaged ({error}). Mend it, or delete it and allow again.") from None
    return found


def record(root: Path, grant: Grant | None) -> None:
    """Store a person's answer; None revokes."""
    answers = grants() | {root: grant}
    projects = {str(path): vars(answer) for path, answer in answers.items() if answer}
    text = json.dumps({"v": 1, "projects": projects}, indent=2)
    replace_file(consent_file(), f"{text}\n".encode())


def give(root: Path, destinations: Collection[str], run: bool = False) -> None:
    hosted = _is_hosted(destinations)
    before = grants().get(root)
    # Consent to run commands carries over only while the text goes no further than it did.
    if before and before.includes(Grant(hosted, run=True)):
        run = True
    record(root, Grant(hosted, run))


def allowed(destinations: Collection[str] = (), run: bool = False) -> dict[Path, Path]:
    """Return each checkout whose consent covers these destinations, with its project."""
    needed = Grant(_is_hosted(destinations), run)
    roots = [root.resolve() for root, grant in grants().items() if grant.includes(needed)]
    return {checkout: root for root in roots for checkout in with_worktrees(root)}


def covers(folder: Path, destinations: Collection[str] = (), run: bool = False) -> bool:
    return any(map(folder.is_relative_to, allowed(destinations, run)))


def require(folder: Path, destinations: Collection[str], run: bool = False) -> None:
    """Raise NeedsConsent unless the folder's consent covers these destinations."""
    if covers(folder, destinations, run):
        return
    why = "was allowed only while every model was local" if covers(folder, (), run) else "has not been allowed"
    command = "offhand allow"
    if run:
        why += " for running commands"
        command += " --run"
    raise NeedsConsent(
        f"needed: {project_of(folder)} {why}. A person must run `{command}` in a terminal in that folder; "
        "an agent cannot grant it. Then try again."
    )


def question(root: Path, destinations: Collection[str], run: bool = False) -> str:
    """Return the text that asks a person for consent."""
    text = (
        f"Allow offhand to use {root}? Text from its files (never secret files) will go to models at: "
        f"{', '.join(sorted(destinations))}. Files there will be written without a further prompt; `offhand undo` "
        "takes a job back."
    )
    if run:
        text += (
            " Commands chosen by the agent and by a cheap model will run on a copy of it, and any program that you"
            " configure as a worker or reviewer will read that copy."
        )
    return text


def _is_hosted(destinations: Collection[str]) -> bool:
    return any(destination != LOCAL for destination in destinations)
