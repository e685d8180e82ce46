"""Command-line programs as workers and reviewers. Each is a table of settings, a preset's or the user's."""

import os
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from offhand.core.call import Billing
from offhand.core.config import Settings, config_file, need, need_type_of, read_text
from offhand.core.errors import DelegateError
from offhand.core.executables import find
from offhand.models.deployments import OLLAMA_CLOUD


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
    contained: bool = False
    login: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    answer: list[str] = field(default_factory=list)
    error: list[str] = field(default_factory=list)
    input_tokens: list[str] = field(default_factory=list)
    cached_tokens: list[str] = field(default_factory=list)
    output_tokens: list[str] = field(default_factory=list)
    quota: list[str] = field(default_factory=list)

    @property
    def templates(self) -> list[str]:
        """The texts, other than its arguments, that may hold placeholders."""
        return [*self.env.values(), *self.files.values()]

    def model(self, tier: str) -> str:
        if tier == "pro":
            return self.pro or self.flash
        return self.flash or self.pro

    def problem(self) -> str | None:
        """Return the diagnosis that `doctor` shows for a program that cannot run here, with the fix."""
        table = f"[workers.{self.name}] in {config_file()}"
        program = self.command[0]
        if not self.executable():
            if os.path.dirname(program):
                return f"{program} is missing or not executable. Run `chmod +x` on it, or correct {table}."
            return f"`{program}` is not on PATH. Install it, or add its folder as `env.PATH` under {table}."
        texts = [*self.arguments(review=False), *self.arguments(review=True), *self.templates]
        if not self.model("flash") and any("{model}" in text for text in texts):
            return f'It needs a model. Name one as `flash = "..."` under {table}.'
        if self.key and not self.secret():
            if self.key_file:
                return f'`key_file` under {table} must hold the key alone, or a line {self.key} = "...".'
            return f"{self.key} is not set. Export it, or name a file that holds it as `key_file` under {table}."
        return None

    def arguments(self, review: bool) -> list[str]:
        """Return the arguments for working or for reviewing."""
        # With no model named, `--option={model}` is left out, so that the program uses its own default.
        words = self.command[1:] + (self.review if review else self.edit)
        if self.model("flash"):
            return words
        return [word for word in words if not re.fullmatch(r"--[\w-]+=\{model\}", word)]

    def search_path(self) -> str:
        # A relative entry would find the project's own files, since the program starts in a copy of it.
        folders = (self.env.get("PATH") or os.environ.get("PATH", os.defpath)).split(os.pathsep)
        return os.pathsep.join(filter(os.path.isabs, map(os.path.expanduser, folders)))

    def executable(self) -> str | None:
        return find(os.path.expanduser(self.command[0]), self.search_path())

    def secret(self) -> str:
        """Return the program's key, which is empty if there is none."""
        secret = self._from_key_file() if self.key_file else os.environ.get(self.key, "")
        # Whatever else a file holds must not be sent as if it were the key.
        return secret.strip() if re.fullmatch(r"\s*[!-<>-~]+=*\s*", secret) else ""

    def _from_key_file(self) -> str:
        try:
            text = read_text(Path(self.key_file).expanduser()) or ""
        except DelegateError:
            return ""
        try:
            return str(tomllib.loads(text).get(self.key, ""))
        except tomllib.TOMLDecodeError:  # It holds the key alone.
            return text


@cache
def shipped() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("presets.toml").read_text(encoding="utf-8"))


def programs(settings: Settings) -> dict[str, Program]:
    """Return every program by name: the presets, then the user's own."""
    names = shipped()["workers"] | settings.workers
    return {name: _program(name, settings.workers.get(name, {})) for name in names}


def hosted_programs(settings: Settings, names: Iterable[str]) -> set[str]:
    """Return the vendors to which these workers send text, for the consent question."""
    known = programs(settings)
    named = [known[name] for name in names if name in known]
    return {_destination(program) for program in named if program.billing != Billing.LOCAL}


def _destination(program: Program) -> str:
    if program.vendor == program.name:
        return f"{program.name}'s provider"
    return f"{program.vendor} (through {program.name})"


def _program(name: str, table: dict[str, Any]) -> Program:
    """Build a program from the user's table on top of its preset, or raise at a bad key."""
    for key, value in table.items():
        _check_type(key, value, _origin(name, key))
        _check_value(key, value, _origin(name, key))
    values: dict[str, Any] = {"vendor": name, "env": {}, "files": {}}
    for layer in [*_lineage(table.get("like", name)), table]:
        merged_tables = {key: values[key] | layer.get(key, {}) for key in ("env", "files")}
        values |= layer | merged_tables
    values.pop("like", None)
    values.setdefault("contained", "command" not in table)  # Nothing is known of what a user's own command needs.
    program = Program(name, **values)
    _check_whole(program)
    return program


def _lineage(preset: str | None) -> list[dict[str, Any]]:
    """Return the shipped tables that a preset is made of, its own last."""
    # The user's changes are left out, since they may hold another vendor's login.
    table = shipped()["workers"].get(preset)
    return [*_lineage(table.get("like")), table] if table else []


def _origin(name: str, key: str) -> str:
    return f"`{key}` of [workers.{name}] in {config_file()}"


def _check_type(key: str, value: Any, origin: str) -> None:
    defaults = {"like": ""} | vars(Program(""))
    del defaults["name"]
    need(key in defaults, origin, f"one of a worker's keys: {', '.join(defaults)}")
    if isinstance(defaults[key], dict):
        is_table = isinstance(value, dict) and all(isinstance(text, str) for text in value.values())
        need(is_table, origin, '{ NAME = "text" }')
    else:
        need_type_of(defaults[key], value, origin)


def _check_value(key: str, value: Any, origin: str) -> None:
    """Raise if one key's value, which has the right type, is unusable or unsafe."""
    if key in ("command", "edit", "review"):
        need("{key}" not in " ".join(value), origin, "free of {key}, since every user can see arguments")
    if key == "command":
        start = os.path.expanduser(value[0]) if value else ""
        is_relative = os.path.dirname(start) and not os.path.isabs(start)
        need(start and not is_relative, origin, "a list that starts with a name or a full path")
    elif key == "like":
        need(value in shipped()["workers"], origin, f"one of the presets: {', '.join(shipped()['workers'])}")
    elif key == "billing":
        need(value in list(Billing), origin, '"paid", "subscription" or "local"')
    elif key == "key":
        is_a_name = re.fullmatch(r"([A-Z_][A-Z\d_]*)?", value)
        need(is_a_name, origin, "the name of a variable, in capitals, and not the key itself")
    elif key == "key_file":
        need(not value or os.path.isabs(os.path.expanduser(value)), origin, "a full path")
    elif key in ("login", "reads"):
        need(all(os.path.isabs(path) or path.startswith(("~", "$")) for path in value), origin, "made of full paths")
    elif key in ("files", "hide"):
        are_plain = all(re.fullmatch(r"\.?\w[\w.-]*", name) for name in value)
        need(are_plain, origin, "made of plain file names, without folders")
    elif key == "quota":
        try:
            matches_anything = any(re.search(pattern, "") for pattern in value)
        except re.error:
            raise DelegateError(f"{origin} must be a list of regular expressions.") from None
        need(not matches_anything, origin, "free of patterns that match any text")


def _check_whole(program: Program) -> None:
    """Raise if a program's keys do not fit together."""
    key_origin = _origin(program.name, "key")
    presets = ", ".join(shipped()["workers"])
    need(program.command, _origin(program.name, "command"), f"given, since the only presets are {presets}")
    if program.key_file:
        need(program.key, key_origin, "given with `key_file`: it is the variable in which the program expects the key")
    if program.key.startswith(("ANTHROPIC_", "CLAUDE_")):
        why = "since in the environment that variable is your agent's own"
        need(program.key_file, key_origin, f"read from a `key_file`, {why}")
    if program.flash.endswith(OLLAMA_CLOUD) or program.pro.endswith(OLLAMA_CLOUD):
        what = '"paid" or "subscription" for a cloud model, which Ollama relays to its own servers'
        need(program.billing != Billing.LOCAL, _origin(program.name, "billing"), what)
