"""Where models come from, as rows of data, and the LiteLLM configuration that serves them as the five aliases."""

import asyncio
import os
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
    "http://127.0.0.1:11434",
    "http://127.0.0.1:1234",
    "http://127.0.0.1:8080",
)  # Ollama, LM Studio, llama.cpp
_PREMIUM_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY")
_PROXY_SETTINGS = {
    "router_settings": {"num_retries": 0, "disable_cooldowns": True},  # offhand's chain does both.
    "general_settings": {"master_key": "os.environ/LITELLM_MASTER_KEY", "cancel_on_disconnect": True},
}


def keys_in_environment() -> dict[str, str]:
    """Each provider's key, and its address where the user has another than LiteLLM's default."""
    premium = {os.getenv(name, "").strip() for name in _PREMIUM_KEYS}
    found = {}
    for provider in PROVIDERS:
        key = (os.getenv(provider.key) or os.getenv(provider.other_key) or "").strip()
        if key and (key in premium or is_anthropic_key(key)):
            print(f"Left {provider.key} alone: it holds your main agent's key.")
        elif key:
            found[provider.key] = checked_key(key, provider.key)
        if base := os.getenv(provider.base, "").strip():
            found[provider.base] = base
    return found


def is_anthropic_key(key: str) -> bool:
    return key.startswith("sk-ant-")


def checked_key(key: str, origin: str) -> str:
    # An HTTP library that refuses a header quotes it, and so would put the key in the proxy's log.
    if not (key.isascii() and key.isprintable() and " " not in key):
        raise DelegateError(f"{origin} must be one line of ASCII without spaces. Copy the key again.")
    return key


def hosted_deployments(keys: Mapping[str, str]) -> list[Deployment]:
    """All five aliases, or nothing when there is no key."""
    usable = [provider for provider in PROVIDERS if keys.get(provider.key)]
    deployments = []
    for alias in ALIASES if usable else ():
        provider = next((each for each in usable if alias in each.routes), usable[0])
        route = provider.routes.get(alias) or next(iter(provider.routes.values()))
        params = {"model": route.model, "api_key": f"os.environ/{provider.key}"}
        if provider.base in keys:
            params["api_base"] = keys[provider.base]
        if not route.thinking:
            params["reasoning_effort"] = "none"
        info = {"model_info": {"max_input_tokens": route.window}} if route.window else {}
        deployments.append({"model_name": alias, "litellm_params": params, **info})
    return deployments


def free_deployment(alias: str, model: str, url: str, window: int = 0) -> Deployment:
    info = {"input_cost_per_token": 0, "output_cost_per_token": 0} | ({"max_input_tokens": window} if window else {})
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
