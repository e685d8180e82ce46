"""Decide where models come from (an endpoint, keys or a local server) and store that."""

import getpass
import os

from offhand.core import config
from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.models import managed_proxy, transport
from offhand.setup import environments, providers, proxy, stored, terminal
from offhand.setup.providers import PROVIDERS, Deployment

_CHOSEN_SERVER = "LOCAL_API_BASE"  # Remembered, so that a key in some later shell cannot end a local-only set-up.


def connect(settings: Settings, local: str | None) -> bool:
    """Leave an endpoint running, or return False when there is no source of models. `local` is a URL or "none"."""
    if local in (None, "none") and not managed_proxy.master_key(settings) and (settings.base_url or settings.api_key):
        _keep_endpoint(settings)
        return True
    deployments = _deployments(local)
    if not deployments and not stored.litellm_file().exists():
        return False
    stored.update(config.config_file(), {"base_url": "", "api_key": ""})
    _describe(deployments)
    if not proxy.running():
        proxy.serving(settings)  # A port that is taken should not wait for a long install to say so.
    environments.install_litellm()
    stored.ensure_master_key()
    with terminal.step(f"Starting LiteLLM on 127.0.0.1:{settings.proxy_port} (the first start can take a minute)"):
        proxy.start(settings)
    return True


def _keep_endpoint(settings: Settings) -> None:
    values: dict[str, object] = {"base_url": settings.url, "api_key": settings.api_key}
    if os.getenv("DELEGATE_MODEL_MAP"):
        values["model_map"] = settings.model_map
    stored.update(config.config_file(), values)
    print(f"Using the endpoint {settings.url} as it is; saved in {config.config_file()}.")


def _deployments(local: str | None) -> list[Deployment]:
    if local is not None:
        stored.update(stored.keys_file(), {_CHOSEN_SERVER: "" if local == "none" else local})
    if server := stored.keys().get(_CHOSEN_SERVER):
        if not server.startswith(("http://", "https://")) or not transport.is_loopback(server):
            raise DelegateError("--local takes a URL on this machine, or none. For any other, set DELEGATE_BASE_URL.")
        if os.getenv("DELEGATE_BASE_URL"):
            raise DelegateError("DELEGATE_BASE_URL would override --local. Unset it and run setup again.")
        if found := providers.local_deployments([server]):
            return found
        raise DelegateError(f"{server} lists no local chat model. Start it and load one, or pass `--local none`.")
    _save_keys(providers.keys_in_environment())
    found = providers.hosted_deployments(stored.keys())
    if found or stored.litellm_file().exists():
        return found
    if local is None and (found := providers.local_deployments(providers.LOCAL_SERVERS)):
        return found
    _save_keys(_ask_for_key())
    return providers.hosted_deployments(stored.keys())


def _save_keys(keys: dict[str, str]) -> None:
    if keys:
        stored.update(stored.keys_file(), keys)
        print(f"Saved {', '.join(keys)} in {stored.keys_file()}, which only you can read.")


def _ask_for_key() -> dict[str, str]:
    if not terminal.interactive():
        return {}
    menu = {str(number): provider for number, provider in enumerate(PROVIDERS, 1)}
    print("No provider key or local model server was found. One key is enough.")
    print("".join(f"  {number}  {provider.name}\n" for number, provider in menu.items()), end="")
    # An answer that is no number may be a pasted key, so it is never repeated.
    while (answer := terminal.ask("Whose key do you have? Its number, or Enter for a trial without one:")) not in menu:
        if not answer:
            return {}
    try:
        key = getpass.getpass(f"{menu[answer].name} key (not shown): ").strip()
    except EOFError:
        return {}
    if providers.is_anthropic_key(key):
        raise DelegateError(f"That is an Anthropic key, so it was not sent to {menu[answer].name}. Run setup again.")
    return {menu[answer].key: providers.checked_key(key, "The key")} if key else {}


def _describe(deployments: list[Deployment]) -> None:
    path = stored.litellm_file()
    if not deployments:
        print(f"Kept the models in {path}.")
    elif stored.write_litellm_file(providers.litellm_config(deployments)) != path:
        print(f"Kept your edited {path}. What setup would write is in {stored.suggestion_file().name} beside it.")
    else:
        print(f"Models, in {path}:")
        for deployment in deployments:
            params = deployment["litellm_params"]
            where = f" at {params['api_base']}" if "api_base" in params else ""
            print(f"  {deployment['model_name']:<9} {params['model']}{where}")
