"""What differs between providers, as rows of data: how to turn thinking off, and each region's address."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

Fields = dict[str, Any]
_NO_EFFORT = {"reasoning_effort": "none"}
_LOW_EFFORT = {"reasoning_effort": "low"}  # For models that cannot stop thinking, and refuse to be told to.
_DISABLED = {"thinking": {"type": "disabled"}}


@dataclass(frozen=True)
class Vendor:
    prefix: str  # Of its models' names in LiteLLM. In capitals, of its variables.
    addresses: tuple[str, ...]  # LiteLLM's default, then those for keys from other regions or plans.
    thinking_off: Fields = field(default_factory=dict)  # As its own API takes it.
    litellm_thinking_off: Fields = field(default_factory=dict)  # Where LiteLLM has its own word for that.

    def switch(self, through_litellm: bool) -> Fields:
        """Return the fields of a request that turn thinking off."""
        if not through_litellm:
            return self.thinking_off
        return self.litellm_thinking_off or {"extra_body": self.thinking_off}


VENDORS = (
    Vendor("deepseek", ("https://api.deepseek.com",), _DISABLED, _NO_EFFORT),
    Vendor(
        "xiaomi_mimo",
        (
            "https://api.xiaomimimo.com/v1",
            "https://token-plan-sgp.xiaomimimo.com/v1",
            "https://token-plan-ams.xiaomimimo.com/v1",
            "https://token-plan-cn.xiaomimimo.com/v1",
        ),
        _DISABLED,
    ),
    Vendor(
        "dashscope",
        ("https://dashscope.aliyuncs.com/compatible-mode/v1", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1"),
        {"enable_thinking": False},
    ),
    Vendor("moonshot", ("https://api.moonshot.ai/v1", "https://api.moonshot.cn/v1"), _DISABLED),
    Vendor("openrouter", ("https://openrouter.ai/api/v1",), _NO_EFFORT),
    Vendor("openai", ("https://api.openai.com/v1",), _NO_EFFORT, _NO_EFFORT),
    Vendor("anthropic", ("https://api.anthropic.com/v1",), _DISABLED, _DISABLED),
    Vendor("gemini", ("https://generativelanguage.googleapis.com/v1beta/openai",), _LOW_EFFORT, _NO_EFFORT),
    Vendor("mistral", ("https://api.mistral.ai/v1",), _NO_EFFORT, _NO_EFFORT),
    Vendor("groq", ("https://api.groq.com/openai/v1",), _LOW_EFFORT),
    Vendor("cerebras", ("https://api.cerebras.ai/v1",), _LOW_EFFORT),
    Vendor(
        "zai",
        ("https://api.z.ai/api/paas/v4", "https://api.z.ai/api/coding/paas/v4", "https://open.bigmodel.cn/api/paas/v4"),
        _LOW_EFFORT,
    ),
    Vendor("minimax", ("https://api.minimax.io/v1", "https://api.minimaxi.com/v1"), _DISABLED),
)


def named(model: str) -> Vendor | None:
    """Return the vendor of a model, given its name in LiteLLM."""
    prefix = model.partition("/")[0]
    return next((vendor for vendor in VENDORS if vendor.prefix == prefix), None)


def at(url: str) -> Vendor | None:
    """Return the vendor whose API is at this address."""
    host = urlsplit(url).hostname
    for vendor in VENDORS:
        if any(urlsplit(address).hostname == host for address in vendor.addresses):
            return vendor
    return None
