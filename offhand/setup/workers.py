"""Find the programs that could work or review, and record the ones that the user names."""

import asyncio
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from offhand.core import config
from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.models import catalogue, managed_proxy
from offhand.setup import clients, stored
from offhand.setup.providers import PROVIDERS
from offhand.workers.programs import Program, programs

# By the first word of a model's name, spelled as the presets spell them.
_MAKERS = {"qwen": "alibaba", "gpt": "openai", "claude": "anthropic", "gemini": "google", "gemma": "google"}


@dataclass(frozen=True)
class Detected:
    workers: list[dict[str, str | None]]  # Each has a name, a vendor and a problem, which may be None.
    clients: list[str]
    keys: list[str]  # Names, never values.


def detect(settings: Settings) -> Detected:
    known = programs(settings).values()
    installed = [each for each in known if not each.problem() or shutil.which(each.command[0])]
    names = {name for each in PROVIDERS for name in (each.key, each.other_key)} | {each.key for each in known}
    saved = stored.keys()
    return Detected(
        workers=[{"name": each.name, "vendor": each.vendor, "problem": each.problem()} for each in installed],
        clients=clients.found(),
        keys=sorted(name for name in names if os.getenv(name) or saved.get(name)),
    )


def _model_makers(settings: Settings) -> dict[str, str]:
    """Who made the model behind each name that the endpoint serves. One key can put the same behind every alias."""
    makers = {}
    if settings.base_url or managed_proxy.master_key(settings):
        with suppress(DelegateError):
            listed = asyncio.run(catalogue.listed(settings))
            for name in [*settings.model_map, *listed]:
                real = catalogue.lookup(settings, listed, name).real
                family = re.split("[^a-z]", real.rpartition("/")[2].lower())[0]
                makers[name] = _MAKERS.get(family, family)
    return makers


def choose(settings: Settings, chosen: Mapping[str, list[str]]) -> list[str]:
    """Store `chain`, `reviewers` or both, and say what follows from them."""
    known = programs(settings)
    vendors = {name: each.vendor.lower() for name, each in known.items()} | _model_makers(settings)
    named = [name for names in chosen.values() for name in names]
    if unknown := [name for name in named if name not in (*vendors, *config.ALIASES)]:
        raise DelegateError(f"No worker is called {unknown[0]}. Choose from: {', '.join([*known, *config.ALIASES])}.")
    stored.update(config.config_file(), chosen)
    settings = config.load()
    lines = [f"Set {key} to {', '.join(names) or 'none'} in {config.config_file()}." for key, names in chosen.items()]
    lines += [f"{name} cannot run yet: {detail}" for name, ok, detail in diagnose(settings) if not ok]
    builders = {vendors.get(name, name) for name in settings.chain or config.ALIASES}
    if not settings.reviewers or builders & {vendors.get(name, name) for name in settings.reviewers}:
        lines += _suggestion(known, vendors, builders)
    return lines


def _suggestion(known: Mapping[str, Program], vendors: Mapping[str, str], builders: set[str]) -> list[str]:
    others: dict[str, str] = {}
    for name, vendor in vendors.items():
        if vendor not in builders and not (name in known and known[name].problem()):
            others.setdefault(vendor, name)
    reviewers = ",".join(list(others.values())[:2])
    return [f"For reviewers from other vendors than the workers', run: offhand setup --verify {reviewers}"] * bool(
        others
    )


def diagnose(settings: Settings) -> list[tuple[str, bool, str]]:
    """Whether each program that the user named or configured can run."""
    try:
        known = programs(settings)
    except DelegateError as error:
        return [("workers", False, str(error))]
    problems = {name: known[name].problem() for name in settings.named_workers if name in known}
    return [(f"worker {name}", not problem, problem or "can be started") for name, problem in problems.items()]
