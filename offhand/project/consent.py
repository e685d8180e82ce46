"""Which projects a person has allowed, and what each may do. The record lies outside every project."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from types import SimpleNamespace

from offhand.core.errors import DelegateError, NeedsConsent
from offhand.core.names import LOCAL
from offhand.core.storage import config_dir, read_text, replace_file
from offhand.project.checkouts import checkout_of, project_of, with_worktrees

VERSION = 2
ANYWHERE = {"any hosted model"}
ANY_PORT = "any"
SWITCHES = ("hosted", "run", "conversations")
LISTS = ("ports", "env", "show")


class Grant(SimpleNamespace):  # A dataclass would take the hooks too long to import.
    hosted: bool = False  # The person was told that text leaves this machine.
    run: bool = False  # Commands may run on a copy of the project.
    conversations: bool = False  # The agent's conversation may go to the models.
    check: str = ""  # The project's usual check,
    check_folder: str = ""  # and where in the project it was named.
    # What runs of the check may reach, besides the copy.
    ports: Sequence[int | str] = ()  # On the user's loopback. One may be ANY_PORT.
    env: Sequence[str] = ()  # Variables' names.
    show: Sequence[str] = ()  # Absolute paths.

    def __init__(self, **granted: object) -> None:
        super().__init__(**{name: value for name, value in granted.items() if value})

    def but(self, **changed: object) -> "Grant":
        return Grant(**(vars(self) | changed))

    def includes(self, other: "Grant") -> bool:
        return all(getattr(self, name) or not getattr(other, name) for name in SWITCHES)


def consent_file() -> Path:
    return config_dir() / "consent.json"


def grants() -> dict[Path, Grant]:
    """Read what each project has been allowed."""
    text = read_text(consent_file())
    if not text:
        return {}
    try:
        projects = json.loads(text)["projects"]
        return {Path(root): _parsed(Grant(**stored)) for root, stored in projects.items() if Path(root).is_absolute()}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise DelegateError(f"{consent_file()} is damaged ({error}). Mend it, or delete it and allow again.") from None


def _parsed(stored: Grant) -> Grant:
    """Return a stored grant, which a person may have written by hand. Raise ValueError for a value of a wrong type."""
    if any(isinstance(getattr(stored, name), str) for name in LISTS):
        raise ValueError(f"{', '.join(LISTS)} must be lists")
    if not all(isinstance(text, str) for text in [stored.check, stored.check_folder, *stored.env, *stored.show]):
        raise ValueError("a check, a variable's name or a path is not a string")
    if not all(port == ANY_PORT or port in range(1, 65536) for port in stored.ports):
        raise ValueError("a port is not a number from 1 to 65535")
    return stored.but(**{name: getattr(stored, name) is True for name in SWITCHES})


def record(root: Path, grant: Grant | None) -> None:
    """Store a person's answer; None revokes."""
    answers = grants() | {root: grant}
    projects = {str(path): vars(answer) for path, answer in answers.items() if answer}
    text = json.dumps({"v": VERSION, "projects": projects}, indent=2)
    replace_file(consent_file(), f"{text}\n".encode())


def with_earlier(root: Path, destinations: Collection[str], asked: Grant) -> Grant:
    """Return all that a project has once `asked` is granted for these destinations."""
    hosted = _is_hosted(destinations)
    earlier = grants().get(root, Grant())
    if hosted and not earlier.hosted:  # These carry over only while the text goes no further than it did.
        earlier = earlier.but(run=False, conversations=False)
    lists = {}
    for name in LISTS:
        both = [*getattr(earlier, name), *getattr(asked, name)]
        lists[name] = list(dict.fromkeys(both))
    return earlier.but(**(vars(asked) | lists), hosted=hosted)


def give(root: Path, destinations: Collection[str], **asked: object) -> None:
    record(root, with_earlier(root, destinations, Grant(**asked)))


def allowed(destinations: Collection[str] = (), run: bool = False, conversations: bool = False) -> dict[Path, Path]:
    """Return each checkout whose consent covers these destinations, with its project."""
    needed = Grant(hosted=_is_hosted(destinations), run=run, conversations=conversations)
    roots = [root.resolve() for root, grant in grants().items() if grant.includes(needed)]
    return {checkout: root for root in roots for checkout in with_worktrees(root)}


def covers(folder: Path, destinations: Collection[str] = (), run: bool = False, conversations: bool = False) -> bool:
    return any(map(folder.is_relative_to, allowed(destinations, run, conversations)))


def for_running(folder: Path) -> tuple[Path, Grant]:
    """Return the nearest checkout around a folder in which commands may run, and its grant, which may be empty."""
    found = {top: grant for root, grant in grants().items() if grant.run for top in with_worktrees(root.resolve())}
    top = max(filter(folder.is_relative_to, found), default=checkout_of(folder))
    return top, found.get(top, Grant())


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


def question(root: Path, destinations: Collection[str], grant: Grant) -> str:
    """Return the text that asks a person for consent, and says what each part of the grant opens."""
    lines = [
        f"Allow offhand to use {root}? Text from its files (never secret files) will go to models at: "
        f"{', '.join(sorted(destinations))}. Files there will be written without a further prompt; `offhand undo` "
        "takes a job back."
    ]
    if grant.conversations:
        lines.append(
            "Your agent's conversations here may be sent to those models too. That is all that the agent has read, "
            "in any folder, secret files included. Secrets are masked by pattern, which can miss one."
        )
    if grant.run:
        lines.append(
            "Commands chosen by the agent and by a cheap model will run on a copy of it, and any program that you "
            "configure as a worker or reviewer will read that copy."
        )
        lines += _opened_to_the_check(grant)
    return "\n".join(lines)


def _opened_to_the_check(grant: Grant) -> list[str]:
    lines = []
    if grant.check:
        lines.append(f"A job that names no check will run: {grant.check}")
    if grant.ports:
        lines.append(
            f"A check can reach these ports on this machine: {', '.join(map(str, grant.ports))}. A cheap model's tests "
            "can change or erase what a service there holds, and `offhand undo` cannot restore that. It is safer to "
            "start the service inside the check: docs/implement.md has a recipe."
        )
    if grant.env:
        lines.append(f"A check gets these variables with their real values: {', '.join(grant.env)}.")
    if grant.show:
        paths = ", ".join(grant.show)
        lines.append(f"A check can read these as they really are, with any secrets, and use any socket there: {paths}.")
    if grant.env or grant.show:
        lines.append("Its output is masked by those values, but a cheap model's tests can print one in another form.")
    return lines


def _is_hosted(destinations: Collection[str]) -> bool:
    return any(destination != LOCAL for destination in destinations)
