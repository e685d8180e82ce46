"""Where models come from, as rows of data, and the LiteLLM configuration that serves them as the five aliases.

A new provider is a row here, and one in models/vendors.py for how its thinking is turned off. tests/real/test_proxy.py
sends each through the real LiteLLM, and fails for a model that LiteLLM does not know or calls deprecated.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import yaml

from offhand.core.config import ALIASES
from offhand.models import vendors

Deployment = dict[str, Any]  # An entry of LiteLLM's model_list.


@dataclass(frozen=True)
class Route:
    model: str
    window: int = 0  # Only where LiteLLM's own table lacks the model.


@dataclass(frozen=True)
class Provider:
    name: str
    prefix: str  # LiteLLM's name for it, as before the slash of a model, in capitals. Its variables start so too.
    routes: dict[str, Route]  # By alias. The first also stands in for aliases that no provider with a key has.
    other_key: str = ""  # What the provider's own documentation calls the key.
    may_be_premium: bool = False  # The main agent may run on this key.
    params: dict[str, Any] = field(default_factory=dict)  # For each of its deployments.

    @property
    def key(self) -> str:
        return f"{self.prefix}_API_KEY"

    @property
    def base(self) -> str:
        return f"{self.prefix}_API_BASE"


# An alias goes to the first provider that has both a key and a route for it.
_PREFERRED = (
    Provider(
        "DeepSeek",
        "DEEPSEEK",
        {"deepseek": Route("deepseek/deepseek-flash"), "flash": Route("deepseek/deepseek-flash")},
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
# For Z.ai, LiteLLM drops its own setting unless it is allowed by name, and then makes three attempts.
_ONE_ATTEMPT = {"max_retries": 0, "allowed_openai_params": ["max_retries"]}
# The first of these with a key serves every alias, and only if none of those above has one.
_FALLBACKS = (
    Provider("Z.ai", "ZAI", {"flash": Route("zai/glm-5.3-flash")}, params=_ONE_ATTEMPT),
    Provider("MiniMax", "MINIMAX", {"flash": Route("minimax/MiniMax-M3")}),
    Provider("Mistral", "MISTRAL", {"flash": Route("mistral/mistral-small-latest")}),
    Provider("Groq", "GROQ", {"flash": Route("groq/openai/gpt-oss-120b")}),
    Provider("Cerebras", "CEREBRAS", {"flash": Route("cerebras/gpt-oss-120b")}),
    Provider("OpenAI", "OPENAI", {"flash": Route("openai/gpt-6-luna")}, may_be_premium=True),
    Provider("Anthropic", "ANTHROPIC", {"flash": Route("anthropic/claude-haiku-5-5")}, may_be_premium=True),
    Provider(
        "Gemini",
        "GEMINI",
        {"flash": Route("gemini/gemini-3.5-flash-lite"), "mimo": Route("gemini/gemini-3.8-flash")},
        may_be_premium=True,
    ),
)
PROVIDERS = (*_PREFERRED, *_FALLBACKS)
LOCAL_SERVERS = (
    "http://127.0.0.1:11434",  # Ollama
    "http://127.0.0.1:1234",  # LM Studio
    "http://127.0.0.1:8080",  # llama.cpp
    "http://127.0.0.1:8000",  # vLLM
)
CHORE_ALIASES = ("flash", "qwen")  # These never think. A chore turns off the others' thinking as it asks them.
_PROXY_SETTINGS = {
    "router_settings": {"num_retries": 0, "disable_cooldowns": True},  # offhand's chain does both.
    "general_settings": {"master_key": "os.environ/LITELLM_MASTER_KEY", "cancel_on_disconnect": True},
}


def provider_of(model: str) -> Provider:
    """For any model that LiteLLM knows as PROVIDER/NAME."""
    prefix = model.partition("/")[0]
    known = next((provider for provider in PROVIDERS if provider.prefix == prefix.upper()), None)
    return replace(known or Provider(prefix, prefix.upper(), {}), routes={"flash": Route(model)})


def in_use(keys: Mapping[str, str], among: Sequence[Provider] = PROVIDERS) -> list[Provider]:
    with_key = [provider for provider in among if keys.get(provider.key)]
    return [provider for provider in with_key if provider in _PREFERRED] or with_key[:1]


def hosted_deployments(keys: Mapping[str, str], among: Sequence[Provider] = PROVIDERS) -> list[Deployment]:
    """All five aliases, or nothing when there is no key."""
    usable = in_use(keys, among)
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
    params = {"model": route.model, "api_key": f"os.environ/{provider.key}", **provider.params}
    if provider.base in keys:
        params["api_base"] = keys[provider.base]
    vendor = vendors.named(route.model)
    if vendor and alias in CHORE_ALIASES:
        params |= vendor.switch(through_litellm=True)
    # A copy, since YAML would write a shared table as an anchor.
    deployment: Deployment = {"model_name": alias, "litellm_params": deepcopy(params)}
    if route.window:
        deployment["model_info"] = {"max_input_tokens": route.window}
    return deployment


def free_deployment(alias: str, model: str, url: str, window: int = 0) -> Deployment:
    info = {"input_cost_per_token": 0, "output_cost_per_token": 0}
    if window:
        info["max_input_tokens"] = window
    params = {"model": model, "api_base": url, "api_key": "none"}
    return {"model_name": alias, "litellm_params": params, "model_info": info}


def litellm_config(deployments: Sequence[Deployment], **sections: object) -> str:
    return yaml.safe_dump({"model_list": list(deployments), **_PROXY_SETTINGS, **sections}, sort_keys=False)
