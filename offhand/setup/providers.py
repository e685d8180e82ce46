"""Where models come from, as rows of data, and the LiteLLM configuration that serves them as the five aliases."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import yaml

from offhand.core.config import ALIASES, Settings
from offhand.core.errors import DelegateError
from offhand.models import catalogue, endpoint

Deployment = dict[str, Any]  # An entry of LiteLLM's model_list.


@dataclass(frozen=True)
class Route:
    model: str
    window: int = 0  # Only where LiteLLM's own table lacks the model.
    thinking: bool = True


@dataclass(frozen=True)
class Provider:
    name: str
    prefix: str  # Of the variables that LiteLLM knows it by.
    routes: dict[str, Route]  # By alias. The first also stands in for aliases that no provider with a key has.
    other_key: str = ""  # What the provider's own documentation calls the key.

    @property
    def key(self) -> str:
        return f"{self.prefix}_API_KEY"

    @property
    def base(self) -> str:
        return f"{self.prefix}_API_BASE"


# An alias goes to the first provider that has both a key and a route for it.
PROVIDERS = (
    Provider(
        "DeepSeek",
        "DEEPSEEK",
        {"deepseek": Route("deepseek/deepseek-flash"), "flash": Route("deepseek/deepseek-flash", thinking=False)},
    ),
    Provider(
        "MiMo",
        "XIAOMI_MIMO",
        {"mimo": Route("xiaomi_mimo/mimo-v2.6-pro"), "flash": Route("xiaomi_mimo/mimo-v2.6-flash")},
        other_key="MIMO_API_KEY",
    ),
    Provider("DashScope", "DASHSCOPE", {"qwen": Route("dashscope/qwen3.8-flash")}),
    Provider("Moonshot", "MOONSHOT", {"kimi": Route("moonshot/kimi-k2.6")}),
    Provider(
        "OpenRouter",
        "OPENROUTER",
        {
            "deepseek": Route("openrouter/deepseek/deepseek-v4.1-flash", 1_000_000),
            "flash": Route("openrouter/qwen/qwen3.7-flash", 991_808),
            "mimo": Route("openrouter/xiaomi/mimo-v2.6-pro", 1_048_576),
            "qwen": Route("openrouter/qwen/qwen3.8-flash", 991_808),
            "kimi": Route("openrouter/moonshotai/kimi-k2.6", 262_144),
        },
    ),
)
LOCAL_SERVERS = (
    "http://127.0.0.1:11434",  # Ollama
    "http://127.0.0.1:1234",  # LM Studio
    "http://127.0.0.1:8080",  # llama.cpp
)
_PROXY_SETTINGS = {
    "router_settings": {"num_retries": 0, "disable_cooldowns": True},  # offhand's chain does both.
    "general_settings": {"master_key": "os.environ/LITELLM_MASTER_KEY", "cancel_on_disconnect": True},
}


def hosted_deployments(keys: Mapping[str, str]) -> list[Deployment]:
    """All five aliases, or nothing when there is no key."""
    usable = [provider for provider in PROVIDERS if keys.get(provider.key)]
    if not usable:
        return []
    deployments = []
    for alias in ALIASES:
        with_route = (provider for provider in usable if alias in provider.routes)
        deployments.append(_hosted_deployment(alias, next(with_route, usable[0]), keys))
    return deployments


def _hosted_deployment(alias: str, provider: Provider, keys: Mapping[str, str]) -> Deployment:
    stand_in = next(iter(provider.routes.values()))
    route = provider.routes.get(alias, stand_in)
    params = {"model": route.model, "api_key": f"os.environ/{provider.key}"}
    if provider.base in keys:
        params["api_base"] = keys[provider.base]
    if not route.thinking:
        params["reasoning_effort"] = "none"
    deployment: Deployment = {"model_name": alias, "litellm_params": params}
    if route.window:
        deployment["model_info"] = {"max_input_tokens": route.window}
    return deployment


def free_deployment(alias: str, model: str, url: str, window: int = 0) -> Deployment:
    info = {"input_cost_per_token": 0, "output_cost_per_token": 0}
    if window:
        info["max_input_tokens"] = window
    params = {"model": model, "api_base": url, "api_key": "none"}
    return {"model_name": alias, "litellm_params": params, "model_info": info}


def local_deployments(urls: Sequence[str]) -> list[Deployment]:
    """All five aliases on the first chat model of the first server that has one."""
    for url in urls:
        server = Settings(base_url=url, api_key="none", timeout=3)
        with suppress(DelegateError):
            for model in asyncio.run(catalogue.listed(server)).values():
                if model.hosts == {catalogue.LOCAL} and "embed" not in model.id.lower():
                    base = endpoint.api_url(server, "").rstrip("/")
                    return [free_deployment(alias, f"openai/{model.id}", base, model.window) for alias in ALIASES]
    return []


def litellm_config(deployments: Sequence[Deployment], **sections: object) -> str:
    return yaml.safe_dump({"model_list": list(deployments), **_PROXY_SETTINGS, **sections}, sort_keys=False)
