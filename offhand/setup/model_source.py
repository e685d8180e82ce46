"""Decide where models come from (an endpoint, keys or a local server) and store that."""

import os
import re

from offhand.core import config
from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.models import connections, managed_proxy
from offhand.setup import environments, local_models, provider_keys, providers, proxy, stored, terminal
from offhand.setup.providers import Deployment

_CHOSEN_SERVER = "LOCAL_API_BASE"  # Remembered, so that a key in some later shell cannot end a local-only set-up.
_CHOSEN_MODEL = "CHOSEN_MODEL"


def connect(settings: Settings, local: str | None, model: str | None = None) -> bool:
    """Store a source of models and start its proxy, and return whether there is one. `local` is a URL or "none"."""
    if local in (None, "none") and model in (None, "none") and _has_own_endpoint(settings):
        _keep_endpoint(settings)
        return True
    deployments = _deployments(local, model)
    if not deployments and not stored.litellm_file().exists():
        return False
    stored.update(config.config_file(), {"base_url": "", "api_key": ""})
    _write_models(deployments)
    if not proxy.running():
        proxy.serving(settings)  # A port that is taken should not wait for a long install to say so.
    environments.install_litellm()
    stored.ensure_master_key()
    with terminal.step(f"Starting LiteLLM on 127.0.0.1:{settings.proxy_port} (the first start can take a minute)"):
        proxy.start(settings)
    return True


def _has_own_endpoint(settings: Settings) -> bool:
    if managed_proxy.master_key(settings):
        return False
    return bool(settings.base_url or settings.api_key)


def _keep_endpoint(settings: Settings) -> None:
    values: dict[str, object] = {"base_url": settings.url, "api_key": settings.api_key}
    if os.getenv("DELEGATE_MODEL_MAP"):
        values["model_map"] = settings.model_map
    stored.update(config.config_file(), values)
    print(f"Using the endpoint {settings.url} as it is; saved in {config.config_file()}.")


def _deployments(local: str | None, model: str | None) -> list[Deployment]:
    _remember(local, model)
    keys = stored.keys()
    if _CHOSEN_SERVER in keys:
        return _chosen_server_deployments(keys[_CHOSEN_SERVER], keys.get(_CHOSEN_MODEL, ""))
    if _CHOSEN_MODEL in keys:
        return _chosen_model_deployments(keys[_CHOSEN_MODEL])
    _save_keys(_needed(provider_keys.in_environment()))
    hosted = providers.hosted_deployments(stored.keys())
    if hosted or stored.litellm_file().exists():
        return hosted
    if local is None:
        nearby = local_models.deployments(local_models.usual_addresses())
        if nearby:
            return nearby
    _save_keys(provider_keys.offer_premium() or provider_keys.ask())
    return providers.hosted_deployments(stored.keys())


def _remember(local: str | None, model: str | None) -> None:
    """Store the choices that --local and --model make."""
    if local is not None:  # The old model's name would mean nothing on a new server.
        stored.update(stored.keys_file(), {_CHOSEN_SERVER: "" if local == "none" else local, _CHOSEN_MODEL: ""})
    if model is not None:
        stored.update(stored.keys_file(), {_CHOSEN_MODEL: "" if model == "none" else model})


def _needed(found: dict[str, str]) -> dict[str, str]:
    """Return the variables of those providers that will serve an alias."""
    prefixes = tuple(f"{provider.prefix}_" for provider in providers.in_use(stored.keys() | found))
    return {name: value for name, value in found.items() if name.startswith(prefixes)}


def _chosen_model_deployments(model: str) -> list[Deployment]:
    if not re.fullmatch(r"\w+/\S+", model) or model.startswith("ollama"):
        raise DelegateError("--model takes LiteLLM's PROVIDER/NAME, or with --local URL the name of a local model.")
    if os.getenv("DELEGATE_BASE_URL"):
        raise DelegateError(
            "DELEGATE_BASE_URL would override --model. Unset it, or name the model in DELEGATE_MODEL_MAP."
        )
    provider = providers.provider_of(model)
    _save_keys(provider_keys.in_environment([provider]))
    if not stored.keys().get(provider.key):
        _save_keys(provider_keys.offer_premium([provider]) or provider_keys.ask(provider))
    deployments = providers.hosted_deployments(stored.keys(), [provider])
    if not deployments:
        raise DelegateError(
            f"{model} needs {provider.key}. Export it, or for another kind of login, edit {stored.litellm_file()}."
        )
    return deployments


def _chosen_server_deployments(server: str, model: str) -> list[Deployment]:
    if not server.startswith(("http://", "https://")) or not connections.is_loopback(server):
        raise DelegateError("--local takes a URL on this machine, or none. For any other, set DELEGATE_BASE_URL.")
    if os.getenv("DELEGATE_BASE_URL"):
        raise DelegateError("DELEGATE_BASE_URL would override --local. Unset it and run setup again.")
    deployments = local_models.deployments([server], model)
    if not deployments:
        wanted = f"local chat model {model}".strip()
        raise DelegateError(f"{server} lists no {wanted}. Start it and load one, or pass `--local none`.")
    return deployments


def _save_keys(keys: dict[str, str]) -> None:
    if keys:
        stored.update(stored.keys_file(), keys)
        print(f"Saved {', '.join(keys)} in {stored.keys_file()}, which only you can read.")


def _write_models(deployments: list[Deployment]) -> None:
    """Write litellm.yaml, and list its models."""
    path = stored.litellm_file()
    if not deployments:
        print(f"Kept the models in {path}.")
        return
    written = stored.write_litellm_file(providers.litellm_config(deployments))
    if written != path:
        print(f"Kept your edited {path}. What setup would write is in {written.name} beside it.")
        return
    print(f"Models, in {path}:")
    for deployment in deployments:
        params = deployment["litellm_params"]
        line = f"  {deployment['model_name']:<9} {params['model']}"
        if "api_base" in params:
            line += f" at {params['api_base']}"
        print(line)
