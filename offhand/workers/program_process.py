"""Start a command-line worker once: its arguments, its environment, and what is hidden from it meanwhile."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from offhand.core import process, running
from offhand.core.config import WORKER_MARK, Settings, read_text
from offhand.core.errors import DelegateError, Unavailable
from offhand.core.storage import remove
from offhand.sandbox.private_copy import Copy
from offhand.workers.program_sandbox import wrapper
from offhand.workers.programs import Program

_LONGEST_ARGUMENT = 100_000  # Linux refuses one over 128 kB.
_KEPT_OUTPUT = 32_000_000  # Event streams repeat every file that was read.
_SHORTEST_REAL_KEY = 8  # Anything shorter is a stand-in, and may be part of a word.
_hiders: Counter[Path] = Counter()  # Reviewers run at once, and may share a folder.


@dataclass(frozen=True)
class ProgramOutput:
    """What a program printed, without its key."""

    code: int | None  # None when it was stopped at the time limit.
    stdout: str
    stderr: str
    usage_file: str


async def start(
    settings: Settings, program: Program, prompt: str, copy: Copy, model: str, review: bool
) -> ProgramOutput:
    """Run a program to its end in the copy, and return what it printed."""
    key = program.secret()
    with ExitStack() as stack:
        scratch = stack.enter_context(running.owned("worker"))
        values = {"model": model, "tmp": str(scratch), "key": key}
        for name, text in program.files.items():
            (scratch / name).write_text(_filled(text, values), encoding="utf-8")
        for path in _paths_to_hide(program, copy):
            stack.enter_context(_hidden(path, copy))
        command, stdin = _command(program, prompt, review, values)
        env = _environment(program, copy.folder, values)
        try:
            if program.contained:
                env["TMPDIR"] = str(scratch)
                command = [*wrapper(settings, program, copy, scratch, env), *command]
            done = await process.run(command, copy.folder, settings.worker_timeout, env, stdin, _KEPT_OUTPUT)
            usage = scratch / "usage.json"
            usage_file = read_text(usage) if usage.is_file() and not usage.is_symlink() else ""
        except DelegateError as error:
            raise Unavailable(str(error)) from None
    return ProgramOutput(done.code, _without(key, done.stdout), _without(key, done.stderr), usage_file or "")


def _without(key: str, stream: bytes) -> str:
    """Decode a stream, and take the key out of it."""
    text = stream.decode(errors="replace")
    return text.replace(key, "[key]") if len(key) >= _SHORTEST_REAL_KEY else text


def _paths_to_hide(program: Program, copy: Copy) -> list[Path]:
    """Return the paths that the program's `hide` names, from the working folder up to the copy's top."""
    # Programs look upwards for their settings.
    places = [place for place in (copy.folder, *copy.folder.parents) if place.is_relative_to(copy.root)]
    return [place / name for place in places for name in program.hide]


@contextmanager
def _hidden(path: Path, copy: Copy) -> Iterator[None]:
    """Move a file or folder out of the copy for a while. What the program puts in its place is dropped."""
    aside = copy.home / f"hidden-{hashlib.sha256(bytes(path)).hexdigest()[:16]}"
    if not _hiders[path] and os.path.lexists(path):
        path.rename(aside)
    _hiders[path] += 1
    try:
        yield
    finally:
        _hiders[path] -= 1
        if not _hiders[path] and os.path.lexists(aside):
            remove(path)
            aside.rename(path)


def _filled(text: str, values: dict[str, str]) -> str:
    """Return a text with its placeholders filled in."""
    # One pass, so that braces in a prompt, or in JSON, stay as they are.
    return re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), text)


def _command(program: Program, prompt: str, review: bool, values: dict[str, str]) -> tuple[list[str], bytes]:
    """Return the program's command line and its standard input."""
    words = [program.executable() or "", *program.arguments(review)]
    stdin = prompt.encode(errors="replace")
    if any("{prompt}" in word for word in words):
        values = values | {"prompt": _as_argument(stdin, Path(values["tmp"]))}
        stdin = b""
    return [_filled(word, values) for word in words], stdin


def _as_argument(prompt: bytes, scratch: Path) -> str:
    """Return the prompt as one argument, or the order to read it from a file where it cannot be one."""
    if len(prompt) > _LONGEST_ARGUMENT or b"\0" in prompt:
        path = scratch / "prompt.md"
        path.write_bytes(prompt)
        return f"Read all of this file, and do what it says: {path}"
    if prompt.startswith(b"-"):  # It would be taken for an option.
        return f" {prompt.decode()}"
    return prompt.decode()


def _environment(program: Program, folder: Path, values: dict[str, str]) -> dict[str, str]:
    """Return the few variables that the program inherits, with its key and its own."""
    env = process.child_environment()
    places_its_key = any("{key}" in text for text in program.templates)
    if program.key and not places_its_key:
        env[program.key] = values["key"]
    env |= {name: _filled(text, values) for name, text in program.env.items()}
    return env | {
        "PATH": program.search_path(),
        "PWD": str(folder),  # OpenCode works in PWD, not in its real directory.
        "GIT_CEILING_DIRECTORIES": str(folder.resolve().parent),  # The home above the copy may be a repository.
        WORKER_MARK: "1",
    }
