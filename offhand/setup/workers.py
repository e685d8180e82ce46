"""Record the workers and reviewers that the user names, and say whether they can run."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress

from offhand.core import config
from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.models import catalogue, managed_proxy
from offhand.setup import stored
from offhand.setup.check import Check
from offhand.workers.programs import programs

# By the first word of a model's name, spelled as the presets spell them.
_MAKERS = {"qwen": "alibaba", "gpt": "openai", "claude": "anthropic", "gemini": "google", "gemma": "google"}
_SUGGESTED_REVIEWERS = 2


def choose(settings: Settings, chosen: Mapping[str, list[str]]) -> list[str]:
    """Store `chain`, `reviewers` or both, and say what follows from them."""
    known = programs(settings)
    vendors = {name: program.vendor.lower() for name, program in known.items()}
    vendors |= _model_makers(settings)
    for names in chosen.values():
        for name in names:
            if name not in vendors and name not in config.ALIASES:
                choices = ", ".join([*known, *config.ALIASES])
                raise DelegateError(f"No worker is called {name}. Choose from: {choices}.")
    stored.update(config.config_file(), chosen)
    settings = config.load()
    lines = []
    for setting, names in chosen.items():
        lines.append(f"Set {setting} to {', '.join(names) or 'none'} in {config.config_file()}.")
    lines += [f"{check.what} cannot run yet: {check.detail}" for check in diagnose(settings) if not check.ok]
    suggested = ",".join(_better_reviewers(settings, vendors))
    if suggested:
        lines.append(f"For reviewers from other vendors than the workers', run: offhand setup --verify {suggested}")
    return lines


def _model_makers(settings: Settings) -> dict[str, str]:
    """Who made the model behind each name that the endpoint serves. One key can put the same behind every alias."""
    makers = {}
    if settings.base_url or managed_proxy.master_key(settings):
        with suppress(DelegateError):
            listed = asyncio.run(catalogue.listed(settings))
            for name in [*settings.model_map, *listed]:
                makers[name] = _maker_of(catalogue.lookup(settings, listed, name).real)
    return makers


def _maker_of(model: str) -> str:
    without_provider = model.rpartition("/")[2]
    family = re.split("[^a-z]", without_provider.lower())[0]
    return _MAKERS.get(family, family)


def _better_reviewers(settings: Settings, vendors: Mapping[str, str]) -> list[str]:
    """Reviewers from other vendors than the workers', unless the user has chosen such already."""
    building = {vendors.get(name, name) for name in settings.chain or config.ALIASES}
    reviewing = {vendors.get(name, name) for name in settings.reviewers}
    if reviewing and reviewing.isdisjoint(building):
        return []
    unusable = {name for name, program in programs(settings).items() if program.problem()}
    first_of_vendor: dict[str, str] = {}
    for name, vendor in vendors.items():
        if vendor not in building and name not in unusable:
            first_of_vendor.setdefault(vendor, name)
    return list(first_of_vendor.values())[:_SUGGESTED_REVIEWERS]


def diagnose(settings: Settings) -> list[Check]:
    """Whether each program that the user named or configured can run."""
    try:
        known = programs(settings)
    except DelegateError as error:
        return [Check("workers", False, str(error))]
    problems = {name: known[name].problem() for name in settings.named_workers if name in known}
    return [Check(f"worker {name}", not problem, problem or "can be started") for name, problem in problems.items()]
