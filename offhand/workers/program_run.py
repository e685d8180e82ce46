"""Run a command-line worker or reviewer once: its arguments, environment, answer, failure and cost."""

import hashlib
import os
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from offhand.core import process
from offhand.core.call import Call
from offhand.core.config import WORKER_MARK, read_rates, read_text
from offhand.core.errors import DelegateError, Unavailable
from offhand.core.loose_json import whole_number
from offhand.core.storage import private_dir, state_dir
from offhand.core.wording import brief, without_keys
from offhand.project import records
from offhand.workers import program_output as output
from offhand.workers.programs import Program, shipped

_LONGEST_ARGUMENT = 100_000  # Linux refuses one over 128 kB.
_KEPT_OUTPUT = 32_000_000  # Event streams repeat every file that was read.
_TAIL = 2000  # A program says at the end why it stopped.
_FAILURE_COOLDOWN = 300
_hiders: Counter[Path] = Counter()  # Reviewers run at once, and may share a folder.


async def run_program(
    call: Call, program: Program, prompt: str, folder: Path, *, tier: str, review: bool, timeout: float
) -> str:
    """Run the program in `folder` and return its final answer."""
    if problem := program.problem():
        raise Unavailable(problem)
    model, started = program.model(tier), time.monotonic()
    found: list[Any] = []
    try:
        code, stdout, stderr, usage = await _run(program, prompt, folder, model, review, timeout)
        found = [event for text in (stdout, stderr, usage) for event in output.events(text)]
    finally:  # A cancelled run has been billed too.
        _count(call, program, model, found, time.monotonic() - started)
    answers = [str(answer) for answer in output.pick(found, program.answer)]
    if code == 0 and answers:
        return answers[-1].strip()
    if code == 0 and not program.answer:
        return f"{stdout}\n{output.quota_line(stderr[-_TAIL:], program.quota, failed=False)}".strip()
    # An event stream quotes the project's files, which may well mention a 429, so only its errors are judged.
    errors = " ".join(list(dict.fromkeys(map(str, output.pick(found, program.error))))[-4:])
    complaint = errors or f"{'' if program.answer and found else stdout[-_TAIL:]}\n{stderr[-_TAIL:]}"
    if code == 0 and not errors and not output.quota_line(complaint, program.quota, failed=False):
        return ""  # A model may finish its edits without a word.
    raise _failure(program, complaint, code)


def quota_error(program: Program, text: str) -> Unavailable | None:
    """For a run that exited 0 and changed nothing: was its answer really a quota message?"""
    # Where `answer` picks the text out of JSON, it is the model's own, so the provider did serve it.
    if program.answer or not output.quota_line(text[-_TAIL:], program.quota, failed=False):
        return None
    return _failure(program, text[-_TAIL:], 0)


def _failure(program: Program, complaint: str, code: int | None) -> Unavailable:
    complaint = without_keys(complaint).strip()
    if line := output.quota_line(complaint, program.quota, failed=True):
        return Unavailable(f"out of quota: {brief(line)}", cooldown=output.seconds_to_reset(complaint))
    if code is None:
        return Unavailable("it hung, and was stopped at the time limit (worker_timeout)", cooldown=_FAILURE_COOLDOWN)
    said = brief(complaint[-300:]) or "no message"
    if output.LOGIN.search(complaint):
        fix = f"check {program.key}" if program.key else f"log in to `{program.command[0]}`"
        return Unavailable(f"login failed ({fix}): {said}", cooldown=_FAILURE_COOLDOWN)
    return Unavailable(f"it failed with exit code {code}: {said}")


async def _run(
    program: Program, prompt: str, folder: Path, model: str, review: bool, timeout: float
) -> tuple[int | None, str, str, str]:
    """The exit code, stdout, stderr and the usage file, none of them holding the key."""
    secret = program.secret()
    with ExitStack() as stack:
        scratch = private_dir(records.owned(f"{os.urandom(4).hex()}-worker"))
        stack.callback(records.remove, scratch)
        values = {"model": model, "tmp": str(scratch), "key": secret}
        for name, text in program.files.items():
            (scratch / name).write_text(_filled(text, values), encoding="utf-8")
        # Programs look upwards for settings, and `folder` may lie below the top of the copy.
        above = [top for top in folder.resolve().parents if state_dir().resolve() in top.parents]
        for path in [top / name for top in (folder, *above) for name in program.hide]:
            stack.enter_context(_hidden(path))
        command, stdin = _command(program, prompt, review, values)
        env = _environment(program, folder, values)
        try:
            done = await process.run(command, folder, timeout, env, stdin, _KEPT_OUTPUT)
            usage = read_text(scratch / "usage.json") or ""
        except DelegateError as error:
            raise Unavailable(str(error)) from None
    stdout, stderr = (stream.decode(errors="replace") for stream in (done.stdout, done.stderr))
    if len(secret) >= 8:  # Anything shorter is a stand-in, and may be part of a word.
        stdout, stderr = stdout.replace(secret, "[key]"), stderr.replace(secret, "[key]")
    return done.code, stdout, stderr, usage


@contextmanager
def _hidden(path: Path) -> Iterator[None]:
    """Move a file or folder out of the copy for a while. What the program puts in its place is dropped."""
    aside = records.owned(f"{hashlib.sha256(bytes(path)).hexdigest()[:16]}-hidden")
    if not _hiders[path] and os.path.lexists(path):
        path.rename(aside)
    _hiders[path] += 1
    try:
        yield
    finally:
        _hiders[path] -= 1
        if not _hiders[path] and os.path.lexists(aside):
            records.remove(path)
            aside.rename(path)


def _filled(text: str, values: dict[str, str]) -> str:
    """One pass, so that braces in a prompt, or in JSON, stay as they are."""
    return re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), text)


def _command(program: Program, prompt: str, review: bool, values: dict[str, str]) -> tuple[list[str], bytes]:
    """The arguments and stdin."""
    words = [program.executable() or "", *program.arguments(review)]
    data = prompt.encode(errors="replace")
    if not any("{prompt}" in word for word in words):
        return [_filled(word, values) for word in words], data
    if len(data) > _LONGEST_ARGUMENT or b"\0" in data:
        (path := Path(values["tmp"], "prompt.md")).write_bytes(data)
        data = f"Read all of this file, and do what it says: {path}".encode()
    text = " " * data.startswith(b"-") + data.decode()  # A leading dash would make it an option.
    return [_filled(word, values | {"prompt": text}) for word in words], b""


def _environment(program: Program, folder: Path, values: dict[str, str]) -> dict[str, str]:
    env = process.child_environment()
    if program.key and not any("{key}" in text for text in (*program.env.values(), *program.files.values())):
        env[program.key] = values["key"]
    env |= {name: _filled(text, values) for name, text in program.env.items()}
    return env | {
        "PATH": program.search_path(),
        "PWD": str(folder),  # OpenCode works in PWD, not in its real directory.
        "GIT_CEILING_DIRECTORIES": str(folder.resolve().parent),  # The home above the copy may be a repository.
        WORKER_MARK: "1",
    }


def _count(call: Call, program: Program, model: str, found: list[Any], seconds: float) -> None:
    selectors = (program.input_tokens, program.cached_tokens, program.output_tokens)
    read, cached, written = (sum(map(whole_number, output.pick(found, each))) for each in selectors)
    used = (max(read, cached), cached, written)
    rates = call.settings.prices.get(model) or call.settings.prices.get(program.name)
    if not rates and model in shipped()["prices"]:
        rates = read_rates(shipped()["prices"][model], model)
    usd = 0 if program.billing == "local" else rates.price(*used) if rates and any(used) else None
    call.count(program.name, program.billing, used, usd, seconds)
