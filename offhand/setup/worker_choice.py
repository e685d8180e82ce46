"""Record the workers and reviewers that the user names, and say whether they can run."""

import asyncio
from collections.abc import Mapping

from offhand.core import config
from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.models import managed_proxy
from offhand.models.model_client import ModelClient
from offhand.setup import stored
from offhand.setup.diagnosis import Diagnosis
from offhand.workers.programs import programs

_SUGGESTED_REVIEWERS = 2


def choose(settings: Settings, chosen: Mapping[str, list[str]]) -> None:
    """Store `chain`, `reviewers` or both, and print what follows from them."""
    for names in chosen.values():
        for name in names:
            _require_known(settings, name)
    stored.update(config.config_file(), chosen)
    for setting, names in chosen.items():
        print(f"Set {setting} to {', '.join(names) or 'none'} in {config.config_file()}.")
    settings = config.load()
    for diagnosis in diagnose(settings):
        if not diagnosis.ok:
            print(f"{diagnosis.check} cannot run yet: {diagnosis.detail}")
    suggested = ",".join(_other_vendors_programs(settings)[:_SUGGESTED_REVIEWERS])
    if suggested and not settings.reviewers:
        print(f"For reviewers from other vendors than the workers', run: offhand setup --verify {suggested}")


def _require_known(settings: Settings, name: str) -> None:
    known = [*programs(settings), *config.ALIASES, *settings.model_map]
    has_endpoint = settings.base_url or managed_proxy.master_key(settings)
    if name not in known and has_endpoint:
        known += asyncio.run(ModelClient(settings).listing()).models
    if name not in known:
        raise DelegateError(f"No worker is called {name}. Choose from: {', '.join(dict.fromkeys(known))}.")


def _other_vendors_programs(settings: Settings) -> list[str]:
    """Return the names of the programs that can run, and whose vendor has none in the chain."""
    known = programs(settings)
    building = {known[name].vendor for name in settings.chain if name in known}
    return [name for name, program in known.items() if program.vendor not in building and not program.problem()]


def diagnose(settings: Settings) -> list[Diagnosis]:
    """Say whether each program that the user named or configured can run."""
    try:
        known = programs(settings)
    except DelegateError as error:
        return [Diagnosis("workers", False, str(error))]
    problems = {name: known[name].problem() for name in settings.named_workers if name in known}
    return [Diagnosis(f"worker {name}", not problem, problem or "can be started") for name, problem in problems.items()]
