"""Command-line programs as workers and reviewers. Each is a table of settings, a preset's or the user's."""

import os
import re
import shutil
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any

from offhand.core.config import Settings, config_file, read_text
from offhand.core.errors import DelegateError
from offhand.models.catalogue import OLLAMA_CLOUD


@dataclass(frozen=True)
class Program:
    """Every field but `name` is a key of a [workers.NAME] table; docs/workers.md explains them."""

    name: str
    command: list[str] = field(default_factory=list)
    edit: list[str] = field(default_factory=list)
    review: list[str] = field(default_factory=list)
    flash: str = ""
    pro: str = ""
    vendor: str = ""
    billing: str = "paid"
    key: str = ""
    key_file: str = ""
    env: dict[str, str] = field(default_factory=dict, repr=False)
    files: dict[str, str] = field(default_factory=dict, repr=False)
    hide: list[str] = field(default_factory=list)
    answer: list[str] = field(default_factory=list)
    error: list[str] = field(default_factory=list)
    input_tokens: list[str] = field(default_factory=list)
    cached_tokens: list[str] = field(default_factory=list)
    output_tokens: list[str] = field(default_factory=list)
    quota: list[str] = field(default_factory=list)

    @property
    def real(self) -> str:
        return self.name

    @property
    def provider(self) -> str:
        return self.name

    def model(self, tier: str) -> str:
        return (self.pro if tier == "pro" else self.flash) or self.flash or self.pro

    def problem(self) -> str | None:
        """Why it cannot run here, with the fix."""
        table = f"[workers.{self.name}] in {config_file()}"
        if not self.executable() and os.sep in self.command[0]:
            return f"{self.command[0]} is missing or not executable. Run `chmod +x` on it, or correct {table}."
        if not self.executable():
            return f"`{self.command[0]}` is not on PATH. Install it, or add its folder as `env.PATH` under {table}."
        words = [*self.arguments(review=False), *self.arguments(review=True), *self.env.values(), *self.files.values()]
        if not self.model("flash") and any("{model}" in word for word in words):
            return f'It needs a model. Name one as `flash = "..."` under {table}.'
        if self.key and not self.secret():
            if self.key_file:
                return f'`key_file` under {table} must hold the key alone, or a line {self.key} = "...".'
            return f"{self.key} is not set. Export it, or name a file that holds it as `key_file` under {table}."
        return None

    def arguments(self, review: bool) -> list[str]:
        """With no model named, `--option={model}` is left out, so that the program uses its own default."""
        words = [*self.command[1:], *(self.review if review else self.edit)]
        return [word for word in words if self.model("flash") or not re.fullmatch(r"--[\w-]+=\{model\}", word)]

    def search_path(self) -> str:
        # A relative entry would find the project's own files, since the program starts in a copy of it.
        folders = (self.env.get("PATH") or os.environ.get("PATH", os.defpath)).split(os.pathsep)
        return os.pathsep.join(filter(os.path.isabs, map(os.path.expanduser, folders)))

    def executable(self) -> str | None:
        return shutil.which(os.path.expanduser(self.command[0]), path=self.search_path())

    def secret(self) -> str:
        secret = "" if self.key_file else os.environ.get(self.key, "")
        if self.key_file:
            with suppress(DelegateError, tomllib.TOMLDecodeError):
                secret = read_text(Path(self.key_file).expanduser()) or ""
                secret = str(tomllib.loads(secret).get(self.key, ""))
        # Whatever else a file holds must not be sent as if it were the key.
        return secret.strip() if re.fullmatch(r"\s*[!-<>-~]+=*\s*", secret) else ""


@cache
def shipped() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("presets.toml").read_text(encoding="utf-8"))


def programs(settings: Settings) -> dict[str, Program]:
    """The presets, then the user's own."""
    return {name: _program(name, settings.workers.get(name, {})) for name in shipped()["workers"] | settings.workers}


def _program(name: str, table: dict[str, Any]) -> Program:
    presets = shipped()["workers"]
    for key, value in table.items():
        _check(name, key, value)
    # `like` takes a preset as it was shipped, since the user's changes to it may hold another vendor's login.
    layers = [presets.get(table.get("like", name), {}), table]
    while "like" in layers[0]:
        layers.insert(0, presets[layers[0]["like"]])
    values: dict[str, Any] = {"vendor": name}
    for layer in layers:
        values |= layer | {key: values.get(key, {}) | layer.get(key, {}) for key in ("env", "files")}
    values.pop("like", None)
    program = Program(name, **values)
    if not program.command:
        raise _bad(name, "command", f"given, since the only presets are {', '.join(presets)}")
    if program.key_file and not program.key:
        raise _bad(name, "key", "given with `key_file`: it is the variable in which the program expects the key")
    if program.key.startswith(("ANTHROPIC_", "CLAUDE_")) and not program.key_file:
        raise _bad(name, "key", "read from a `key_file`, since in the environment that variable is your agent's own")
    if program.billing == "local" and any(it.endswith(OLLAMA_CLOUD) for it in (program.flash, program.pro)):
        raise _bad(
            name, "billing", '"paid" or "subscription" for a cloud model, which Ollama relays to its own servers'
        )
    return program


def _bad(name: str, key: str, what: str) -> DelegateError:
    return DelegateError(f"`{key}` of [workers.{name}] in {config_file()} must be {what}.")


def _check(name: str, key: str, value: Any) -> None:
    """No message repeats a value, since it may be a key."""

    def need(valid: object, what: str) -> None:
        if not valid:
            raise _bad(name, key, what)

    keys = ["like", *(each.name for each in fields(Program)[1:])]
    need(key in keys, f"one of a worker's keys: {', '.join(keys)}")
    default = getattr(Program(""), key, "")
    if isinstance(default, list):
        need(isinstance(value, list) and all(isinstance(word, str) for word in value), 'a list, as in ["a", "b"]')
    elif isinstance(default, dict):
        need(isinstance(value, dict) and all(isinstance(text, str) for text in value.values()), '{ NAME = "text" }')
    else:
        need(isinstance(value, str), "text in quotes")
    if key in ("command", "edit", "review"):
        need(not any("{key}" in word for word in value), "free of {key}, since every user can see arguments")
    if key == "command":
        start = os.path.expanduser(value[0]) if value else ""
        need(start and (os.path.isabs(start) or os.sep not in start), "a list that starts with a name or a full path")
    elif key == "like":
        need(value in shipped()["workers"], f"one of the presets: {', '.join(shipped()['workers'])}")
    elif key == "billing":
        need(value in ("paid", "subscription", "local"), '"paid", "subscription" or "local"')
    elif key == "key":
        need(re.fullmatch(r"([A-Z_][A-Z\d_]*)?", value), "the name of a variable, in capitals, and not the key itself")
    elif key == "key_file":
        need(not value or os.path.isabs(os.path.expanduser(value)), "a full path")
    elif key in ("files", "hide"):
        need(all(re.fullmatch(r"\.?\w[\w.-]*", file) for file in value), "made of plain file names, without folders")
    elif key == "quota":
        try:
            need(not any(re.search(pattern, "") for pattern in value), "free of patterns that match any text")
        except re.error:
            need(False, "a list of regular expressions")


def hosted_programs(settings: Settings, names: Iterable[str]) -> set[str]:
    """Where these workers send text, for the consent question."""
    known = programs(settings)
    hosted = [known[name] for name in names if name in known and known[name].billing != "local"]
    return {f"{it.vendor} (through {it.name})" if it.vendor != it.name else f"{it.name}'s provider" for it in hosted}
