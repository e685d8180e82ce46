"""Settings: config.toml, overridden by the DELEGATE_* variables. Reread on every call."""

import json
import os
import re
import tomllib
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from offhand.core.errors import DelegateError
from offhand.core.loose_json import is_amount
from offhand.core.names import WORKER_MARK as WORKER_MARK
from offhand.core.storage import config_dir, state_dir
from offhand.core.storage import read_text as read_text

# In fallback order. Kimi comes last because it is the dearest.
ALIASES = ("deepseek", "flash", "mimo", "qwen", "kimi")
VARIABLES = {
    "DELEGATE_BASE_URL": "base_url",
    "DELEGATE_API_KEY": "api_key",
    "DELEGATE_TIMEOUT": "timeout",
    "DELEGATE_MODEL_MAP": "model_map",
    "DELEGATE_LOG": "log",
    "DELEGATE_NO_LOG": "no_log",
}
MAX_INPUT_BYTES = 10_000_000
_SWITCHES = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}
_URL = r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[!-~]*)?"


@dataclass(frozen=True)
class Rates:
    """Dollars per million tokens."""

    input: float
    cached: float
    output: float

    def price(self, input_tokens: int, cached_tokens: int, output_tokens: int) -> float:
        """Return the cost in dollars. `input_tokens` includes the cached ones."""
        fresh = input_tokens - cached_tokens
        return (fresh * self.input + cached_tokens * self.cached + output_tokens * self.output) / 1e6


@dataclass(frozen=True)
class Settings:
    base_url: str = ""
    api_key: str = field(default="", repr=False)
    timeout: float = 120.0
    model_map: dict[str, str] = field(default_factory=dict)
    log: str = ""
    no_log: bool = False
    proxy_port: int = 4000
    proxy_idle_minutes: float = 120.0
    stronger: str = "mimo"
    parallel: int = 8
    premium_input_usd: float = 4.0  # Per million tokens: Claude Opus 5.5 on 2026-12-31.
    premium_output_usd: float = 20.0
    prices: dict[str, Rates] = field(default_factory=dict)
    max_call_usd: float = 1.0
    max_job_usd: float = 2.0
    max_day_usd: float = 10.0
    research_turns: int = 30
    research_timeout: float = 180.0
    answer_explore: bool = True
    compact_when_idle: bool = False
    compact_at_tokens: int = 0
    worker_turns: int = 150
    worker_timeout: float = 2700.0
    check_timeout: float = 300.0
    max_rounds: int = 2
    sandbox: bool = True
    chain: list[str] = field(default_factory=list)
    reviewers: list[str] = field(default_factory=list)
    workers: dict[str, dict[str, Any]] = field(default_factory=dict)
    timeout_is_set: bool = False  # Not a setting. Left unset, `timeout` grows with the work.

    @property
    def url(self) -> str:
        return self.base_url or f"http://127.0.0.1:{self.proxy_port}"

    @property
    def named_workers(self) -> list[str]:
        return [*self.chain, *self.reviewers, *self.workers]

    @property
    def ledger(self) -> Path:
        return Path(self.log).expanduser() if self.log else state_dir() / "usage.jsonl"


DEFAULTS = {key: value for key, value in vars(Settings()).items() if key != "timeout_is_set"}


def config_file() -> Path:
    return config_dir() / "config.toml"


def master_key_file() -> Path:
    """Return the file of the managed proxy's own key. It exists once setup has installed that proxy."""
    return config_dir() / "proxy.key"


def read_toml(path: Path) -> dict[str, Any]:
    return _toml(read_text(path), path)


def _toml(text: str | None, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text or "")
    except tomllib.TOMLDecodeError as error:
        raise DelegateError(f"{path} is not valid TOML: {error}") from None


def read_master_key() -> str:
    return (read_text(master_key_file()) or "").strip()


def load() -> Settings:
    """Read and check the settings."""
    path = config_file()
    map_file = Path(os.path.expanduser("~/.claude/delegate-model-map.json"))
    return _settings(path, read_text(path), map_file, read_text(map_file), tuple(map(os.getenv, VARIABLES)))


@lru_cache(maxsize=1)  # Every call reads them, and they seldom change.
def _settings(
    path: Path, text: str | None, map_file: Path, map_text: str | None, variables: tuple[str | None, ...]
) -> Settings:
    """Return the settings that these files' texts and these values of VARIABLES give."""
    stored = {key: _checked(key, value, f"`{key}` in {path}") for key, value in _toml(text, path).items()}
    given = _from_variables(variables)
    if "base_url" in given and _server(given["base_url"]) != _server(stored.get("base_url", "")):
        stored.pop("api_key", None)  # The stored key belongs to the stored endpoint.
    values = stored | given
    settings = Settings(**values, timeout_is_set="timeout" in values)
    if map_text and map_text.strip():
        mapped = _parsed("model_map", map_text, str(map_file))
        return replace(settings, model_map=settings.model_map | mapped)
    return settings


def read_rates(table: dict[str, Any], origin: str) -> Rates:
    full: dict[str, Any] = {"cached": table.get("input")} | table
    if full.keys() != {"input", "cached", "output"} or not all(map(is_amount, full.values())):
        raise DelegateError(f"{origin} must have `input`, `output` and optionally `cached`, in dollars per million.")
    return Rates(**full)


def need(valid: object, origin: str, what: str) -> None:
    """Raise unless `valid`, saying what the setting must be."""
    # No message repeats a value, since it may be a key.
    if not valid:
        raise DelegateError(f"{origin} must be {what}.")


def need_type_of(default: object, value: object, origin: str) -> None:
    """Raise unless a value has its default's type, which is a switch, a list of names or text."""
    if isinstance(default, bool):
        need(isinstance(value, bool), origin, "true or false")
    elif isinstance(default, list):
        valid = isinstance(value, list) and all(isinstance(name, str) for name in value)
        need(valid, origin, 'a list, as in ["a", "b"]')
    else:
        need(isinstance(value, str), origin, "text in quotes")


def _server(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc


def _from_variables(values: tuple[str | None, ...]) -> dict[str, Any]:
    given = {}
    for (variable, key), value in zip(VARIABLES.items(), values, strict=True):
        if text := (value or "").strip():
            given[key] = _parsed(key, text, variable)
    return given


def _parsed(key: str, text: str, origin: str) -> Any:
    """Return a setting's value from the text of a variable."""
    value: Any = text
    try:
        if key == "model_map":
            value = json.loads(text)
        elif key == "timeout":
            value = float(text)
        elif key == "no_log":
            value = _SWITCHES.get(text.lower())
    except ValueError as error:
        expected = "JSON" if key == "model_map" else "as seconds"
        raise DelegateError(f"{origin} is not valid {expected}: {error}") from None
    return _checked(key, value, origin)


def _checked(key: str, value: Any, origin: str) -> Any:
    """Return the value in the form that Settings holds."""
    need(key in DEFAULTS, origin, f"one of offhand's settings: {', '.join(DEFAULTS)}")
    _check_type(key, value, origin)
    if isinstance(value, str):
        value = value.strip()
    if key == "base_url":
        need(re.fullmatch(_URL, value), origin, "an http(s):// URL")
    elif key == "api_key":
        need(re.fullmatch(r"[!-~]*", value), origin, "one line of ASCII without spaces")
    elif key == "stronger":
        need(value in ALIASES, origin, f"one of the aliases: {', '.join(ALIASES)}")
    elif key == "log":
        need(Path(value).expanduser().is_absolute(), origin, "an absolute path")
    elif key == "prices":
        return {name: read_rates(table, f"{name} under {origin}") for name, table in value.items()}
    return value


def _check_type(key: str, value: Any, origin: str) -> None:
    """Raise unless a setting has the type of its default."""
    default = DEFAULTS[key]
    if key == "compact_at_tokens":  # With less, a note and the fixed prompt could be over it again at once.
        need(type(value) is int and (value == 0 or value >= 67_000), origin, "0 for off, or at least 67000")
    elif type(default) is int:
        need(type(value) is int and 0 < value < 65536, origin, "a whole number from 1 to 65535")
    elif isinstance(default, float):
        may_be_zero = key.endswith("_usd")
        need(is_amount(value) and (value > 0 or may_be_zero), origin, "a positive number")
    elif key == "model_map":
        need(_is_table_of(str, value), origin, "a map from alias to model name")
        _refuse_stray_settings(value, origin)
    elif isinstance(default, dict):
        need(_is_table_of(dict, value), origin, f"[{key}.NAME] tables")
        for table in value.values():
            _refuse_stray_settings(table, origin)
    else:
        need_type_of(default, value, origin)


def _is_table_of(kind: type, value: object) -> bool:
    return isinstance(value, dict) and all(isinstance(entry, kind) and entry for entry in value.values())


def _refuse_stray_settings(table: dict[str, Any], origin: str) -> None:
    """Raise if a table holds a top-level setting."""
    # TOML gives a line that is added at the end of the file to the last table.
    for name in table:
        if name in DEFAULTS:
            raise DelegateError(f"`{name}` has ended up inside {origin}. Move it above the first [table].")
